//! The server itself: protocol, sharing, HTTP, the command line and faults.

mod catalog;
mod clients;
mod command_line;
mod compact;
mod faults;
mod http;
mod identity;
mod inheritance;
mod protocol;
mod reply_shapes;
mod sharing;
mod upheaval;
