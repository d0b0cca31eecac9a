//! `fs_info`.

use base::Result;
use base::ignore_rules::IgnoreRules;
use base::os::FileFacts;
use base::text::Version;
use base::work::Work;
use checkout::door::Place;
use runtime::Call;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::read::sized;
use crate::door::door_of;
use crate::tree::TreeActor;

/// A path's type, size, time, mode and version.
#[derive(Deserialize, JsonSchema)]
pub struct Info {
    path: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Description {
    path: String,
    r#type: Kind,
    size: u64,
    modified: String,
    /// The permissions, in octal.
    mode: String,
    ignored: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    /// Where a link leads, unless that is outside the allowed paths.
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    File,
    Dir,
    Symlink,
    Special,
}

impl Tool for Info {
    const NAME: &str = "fs_info";
    const EFFECT: Effect = Effect::Reads;
    type Owner = TreeActor;
    type Reply = Description;

    fn start(self, tree: &mut TreeActor, call: Call) -> Result<Work<Description>> {
        let rules = tree.ignore_rules();
        Ok(Work::future(async move {
            let door = door_of(&call);
            let place = door.enter_unfollowed(&self.path)?;
            let target = place.existing()?.is_symlink().then(|| door.enter(&self.path).ok()).flatten();
            let shown_target = target.as_ref().map(|target| door.show(target.path()));
            sized(target.unwrap_or_else(|| place.clone()), move |file| describe(&place, &file, shown_target, &rules))
                .await
        }))
    }
}

fn describe(place: &Place, file: &Place, target: Option<String>, rules: &IgnoreRules) -> Result<Description> {
    let metadata = place.existing()?;
    let version = match file.metadata().filter(|metadata| metadata.is_file()) {
        Some(metadata) if file.is_secret() => Some(Version::of_secret(metadata.len())),
        Some(metadata) => file.check_size(metadata.len()).and_then(|()| file.version()).ok(),
        None => None,
    };
    let modified = jiff::Timestamp::from_nanosecond(metadata.modified_at().as_nanoseconds()).unwrap_or_default();
    Ok(Description {
        path: place.shown(),
        r#type: match metadata {
            _ if metadata.is_file() => Kind::File,
            _ if metadata.is_dir() => Kind::Dir,
            _ if metadata.is_symlink() => Kind::Symlink,
            _ => Kind::Special,
        },
        size: metadata.len(),
        modified: format!("{modified:.3}"),
        mode: format!("{:o}", metadata.mode() & 0o7777),
        ignored: rules.ignores(place.path(), metadata.is_dir()),
        version: version.map(|version| version.to_string()),
        target,
    })
}
