//! The actor that holds what is known of a checkout's copies, which runs, commits and worktrees all use.

use base::Result;
use base::toolset::Toolset;
use checkout::copies::Copies;
use runtime::Call;
use runtime::owner::{Owner, Scope, Setup};

struct CopiesActor(Copies);

impl Owner for CopiesActor {
    const NAME: &str = "copies";
    const TOOLSET: Toolset = Toolset::Git;
    const SCOPE: Scope = Scope::Checkout;

    fn new(_setup: Setup<Self>) -> Self {
        Self(Copies::default())
    }
}

pub async fn copies_of(call: &Call) -> Result<Copies> {
    call.actor::<CopiesActor>().ask(|actor| actor.0.clone()).await
}
