//! `fs_read` with `symbol`.

use base::work::Work;
use checkout::Access;
use checkout::read::{Page, Window};
use checkout::symbols::Name;
use runtime::Call;

use crate::tree::CommonActor;

pub fn read_symbol(
    call: Call,
    access: Access,
    path: String,
    symbol: String,
    offset: Option<usize>,
    window: Window,
) -> Work<Page> {
    Work::future(async move {
        let (name, place) = (Name::new(&symbol)?, access.door.enter(&path)?);
        let outlines = call.actor::<CommonActor>().ask(|common| common.outlines.clone()).await?;
        call.heavy(move || access.read_symbol(&place, &name, offset, window, &outlines)).await
    })
}
