//! `status`, `info` and `paths`: what is running, and where things are.

use base::locations::Locations;
use base::origin::{Flags, Origin};
use base::{Result, VERSION};
use clap::Args;
use serde_json::{Value, json};

use super::target::Target;
use super::terminal::{plain, program_name, say};
use crate::daemon::control;
use crate::daemon::endpoint::Endpoint;
use crate::daemon::protocol::{Purpose, ServerStatus};
use crate::lifecycle::on_one_thread;

/// Each list of `status`: its label, its key, the operation whose reply has that key, and the columns to show.
const LISTS: [(&str, &str, &str, &[&str]); 3] = [
    ("Agents", "agents", "agents_list", &["name", "project", "worktree", "lastTool"]),
    ("Jobs", "jobs", "jobs_list", &["jobId", "agent", "command"]),
    ("Leases", "leases", "leases_list", &["paths", "agent", "reason", "expiresAt"]),
];

#[derive(Args, Default)]
pub struct Status {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

impl Status {
    pub fn run(self) -> Result<()> {
        let endpoint = Endpoint::of(&self.target.source()?)?;
        let mut report = on_one_thread(report(&endpoint))?;
        // With no server, it tells what one would find.
        if report["running"] == false
            && let Ok(workspace) = endpoint.own_source.load()
        {
            let waiting =
                tools::waiting_for_trust(&workspace, &workspace.projects, &Origin::of_this_process(Flags::default())?);
            report["waitsForTrust"] = waiting.iter().map(ToString::to_string).collect();
        }
        if self.json {
            say(report);
        } else {
            show(&report);
        }
        Ok(())
    }
}

async fn report(endpoint: &Endpoint) -> Result<Value> {
    let mut report = json!({"status": "STOPPED", "running": false, "root": endpoint.root, "database": endpoint.locations.db, "log": endpoint.locations.log});
    endpoint.await_repair();
    let Some(status) = control::ask::<ServerStatus>(&endpoint.socket(), &Purpose::Status).await? else {
        return Ok(report);
    };
    let running = json!({"status": "RUNNING", "running": true, "health": "ok", "socket": endpoint.socket()});
    for (key, value) in [running, json!(status)].iter().filter_map(Value::as_object).flatten() {
        report[key] = value.clone();
    }
    for (_, key, operation, _) in LISTS {
        let mut reply: Value = control::call_as_person(&endpoint.socket(), operation, json!({})).await?;
        report[key] = reply.get_mut(key).map(Value::take).unwrap_or(reply);
    }
    Ok(report)
}

fn show(report: &Value) {
    say(plain(&report["status"]));
    let facts = [
        ("PID", "pid"),
        ("URL", "url"),
        ("Root", "root"),
        ("Database", "database"),
        ("Log", "log"),
        ("Health", "health"),
        ("Config problem", "configProblem"),
        ("Warning", "warning"),
    ];
    for (label, key) in facts.into_iter().filter(|(_, key)| !report[key].is_null()) {
        say(format_args!("{label}: {}", plain(&report[key])));
    }
    report["waitsForTrust"].as_array().into_iter().flatten().for_each(|reason| say(plain(reason)));
    for (label, key, _, columns) in LISTS {
        let Some(rows) = report[key].as_array() else { continue };
        let rows: Vec<_> = rows.iter().filter(|row| row["running"] != false).collect();
        say(format_args!("{label}: {}", rows.len()));
        for row in rows {
            let cells: Vec<_> =
                columns.iter().filter(|column| row.get(column).is_some()).map(|column| plain(&row[column])).collect();
            say(format_args!("  {}", cells.join("  ").trim_end()));
        }
    }
}

pub fn info(target: &Target, commands: &[String]) -> Result<()> {
    let endpoint = Endpoint::of(&target.source()?)?;
    say(format_args!("Name: {}\nVersion: {VERSION}", program_name()));
    say(format_args!("Installed at: {}", std::env::current_exe()?.display()));
    paths(target)?;
    match endpoint.source.load() {
        Ok(workspace) => say(format_args!("Port: {}", workspace.http.port)),
        Err(error) => say(format_args!("Port: unknown. {error}")),
    }
    say(format_args!("Commands: {}", commands.join(", ")));
    Ok(())
}

pub fn paths(target: &Target) -> Result<()> {
    let locations = Endpoint::of(&target.source()?)?.locations;
    for (label, path) in [("Home", &locations.home), ("Data", &locations.data), ("State", &locations.state)] {
        say(format_args!("{label}: {}", path.display()));
    }
    show_files(&locations);
    say(format_args!("PID: {}", locations.pid.display()));
    Ok(())
}

pub fn show_files(locations: &Locations) {
    say(format_args!("DB: {}\nLog: {}", locations.db.display(), locations.log.display()));
}
