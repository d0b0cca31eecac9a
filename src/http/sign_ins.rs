//! One-time links that sign a person in to the dashboard.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::token::{random_secret, same_secret};

const LINK_LIFETIME: Duration = Duration::from_secs(600);

/// The person's credential is apart from the token that HTTP agents hold, and is never written down.
pub struct SignIns {
    credential: String,
    unused_codes: Mutex<Vec<(String, Instant)>>,
}

impl Default for SignIns {
    fn default() -> Self {
        Self { credential: random_secret(), unused_codes: Mutex::default() }
    }
}

impl SignIns {
    /// The code is in the fragment, which browsers send to no server.
    pub fn new_link(&self, url: &str) -> String {
        let code = random_secret();
        self.unused_codes.lock().push((code.clone(), Instant::now()));
        format!("{url}/#sign-in={code}")
    }

    pub fn accepts(&self, credential: &str) -> bool {
        same_secret(credential, &self.credential)
    }

    /// Gives the credential for a link's code, once.
    pub fn redeem(&self, given: &str) -> Option<&str> {
        let mut codes = self.unused_codes.lock();
        codes.retain(|(_, made)| made.elapsed() < LINK_LIFETIME);
        let position = codes.iter().position(|(code, _)| same_secret(given, code))?;
        codes.swap_remove(position);
        Some(&self.credential)
    }
}
