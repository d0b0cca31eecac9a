//! The server is killed at a random moment of each errand.

use std::time::Instant;

use super::team::{Errand, Team};
use crate::support::{rounds, signal};

#[test]
fn a_kill_during_any_errand_loses_nothing_acknowledged_and_the_same_call_finishes_it() {
    let (mut team, mut random) = (Team::new(), fastrand::Rng::with_seed(22));
    for errand in Errand::ALL {
        // An undisturbed run shows how long it takes on this machine, so that the kills fall within it.
        team.work();
        let (started, call) = (Instant::now(), team.begin(errand));
        let reply = team.reply(errand, call);
        let duration = started.elapsed();
        team.finish(errand, reply);

        for kill in 0..rounds(1) {
            eprintln!("{errand:?}, kill {kill}");
            team.work();
            let server = team.sandbox.server_pid();
            let call = team.begin(errand);
            std::thread::sleep(duration.mul_f64(random.f64()));
            signal(server, "KILL");
            let reply = team.reply(errand, call);
            reply.is_refused(&["server stopped"]);
            team.reconnect();
            team.finish(errand, reply);
        }
    }
    team.check_end();
}
