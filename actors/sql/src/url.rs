//! Which engine a database URL is for, in the spellings of the common ORMs and drivers.

/// For messages.
pub const URL_FORMS: &str = "a PostgreSQL or SQLite URL, such as postgres://user@host/name or sqlite:app.db";

const POSTGRES_SCHEMES: [&str; 13] = [
    "postgres",
    "postgresql",
    // Django
    "postgis",
    "pgsql",
    "psql",
    "timescale",
    "timescalegis",
    // SQLAlchemy
    "timescaledb",
    // Doctrine
    "pdo-pgsql",
    "pdo_pgsql",
    // Tortoise
    "asyncpg",
    "psycopg",
    // Phoenix
    "ecto",
];
const SQLITE_SCHEMES: [&str; 5] = ["sqlite", "sqlite3", "spatialite", "pdo-sqlite", "pdo_sqlite"];

/// A URL's engine, and what follows its scheme and colon.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DatabaseUrl<'a> {
    Postgres(&'a str, Dialect),
    Sqlite(&'a str, Dialect),
}

/// Whose rules the rest of a URL follows, where programs differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Common,
    Jdbc,
    /// The scheme names a driver, as in `sqlite+aiosqlite`.
    SqlAlchemy,
    /// A bare `file:`.
    Prisma,
}

impl<'a> DatabaseUrl<'a> {
    pub fn recognise(url: &'a str) -> Option<Self> {
        let (scheme, rest) = url.trim().split_once(':')?;
        match scheme.to_ascii_lowercase().as_str() {
            "jdbc" => rest.split_once(':').and_then(|(engine, rest)| Self::of(engine, rest, Dialect::Jdbc)),
            "r2dbc" => Self::recognise(rest.trim_prefix("pool:")),
            "file" => Some(Self::Sqlite(rest, Dialect::Prisma)),
            scheme => match scheme.split_once('+') {
                Some((engine, _driver)) => Self::of(engine, rest, Dialect::SqlAlchemy),
                None => Self::of(scheme, rest, Dialect::Common),
            },
        }
    }

    fn of(engine: &str, rest: &'a str, dialect: Dialect) -> Option<Self> {
        if SQLITE_SCHEMES.contains(&engine) {
            return Some(Self::Sqlite(rest, dialect));
        }
        // JDBC alone may leave the host out, as in `jdbc:postgresql:name`.
        let has_its_form = rest.starts_with("//") || dialect == Dialect::Jdbc;
        (POSTGRES_SCHEMES.contains(&engine) && has_its_form).then_some(Self::Postgres(rest, dialect))
    }

    /// Whether it can hold a relative path: that of the database or of a certificate.
    pub(crate) fn may_name_files(self) -> bool {
        match self {
            Self::Postgres(rest, _) => rest.to_ascii_lowercase().contains("cert="),
            Self::Sqlite(..) => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scheme_gives_the_engine_and_the_dialect() {
        use DatabaseUrl::{Postgres, Sqlite};
        for (url, expected) in [
            (" PostgreSQL://h/d", Some(Postgres("//h/d", Dialect::Common))),
            ("postgresql+asyncpg://h/d", Some(Postgres("//h/d", Dialect::SqlAlchemy))),
            ("jdbc:postgresql:d", Some(Postgres("d", Dialect::Jdbc))),
            ("r2dbc:pool:postgresql://h/d", Some(Postgres("//h/d", Dialect::Common))),
            ("file:./dev.db", Some(Sqlite("./dev.db", Dialect::Prisma))),
            ("postgres:d", None),
            ("mysql://h/d", None),
        ] {
            assert_eq!(DatabaseUrl::recognise(url), expected, "{url}");
        }
    }
}
