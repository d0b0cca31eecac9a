//! `fs_write`.

use std::path::PathBuf;

use base::Result;
use checkout::Access;
use checkout::journal::ChangeId;
use checkout::write::{Draft, NewText, Operation};
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::Plain;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::FileTool;

/// Create or replace a file. Refused if it would lose changes that you have not read.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Write {
    pub path: String,
    pub content: String,
    #[serde(default)]
    pub append: bool,
    pub expected_version: Option<String>,
    pub encoding: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    pub path: String,
    bytes_written: usize,
    version: String,
    change_id: Option<String>,
}

impl Written {
    fn plain(self) -> Result<Output> {
        let change = self.change_id.map_or_default(|id| format!(", change {id}"));
        Ok(Output::plain(format!("Wrote {} bytes{change}.", self.bytes_written), ""))
    }
}

impl Operation for Write {
    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>> {
        Ok(vec![access.door.enter(&self.path)?.path().into()])
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        let new = NewText { content: &self.content, encoding: self.encoding.as_deref(), append: self.append };
        access.draft_write(&self.path, &new, self.expected_version.as_deref())
    }
}

impl FileTool for Write {
    const NAME: &str = "fs_write";
    const PLAIN: Plain<Written> = Some(Written::plain);
    type Reply = Written;

    fn target(&self) -> String {
        self.path.clone()
    }

    fn reply(self, _: &Call, _: &Access, draft: &Draft, id: Option<ChangeId>) -> Written {
        let [before, after] = draft.before_and_after().map(<[u8]>::len);
        Written {
            path: draft.path().to_string_lossy().into(),
            bytes_written: if self.append { after - before } else { after },
            version: draft.version().to_string(),
            change_id: id.map(|id| id.to_string()),
        }
    }
}
