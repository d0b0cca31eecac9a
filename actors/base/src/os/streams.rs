//! Standard input and output, and the pipes of child processes.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{FileType, fstat};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::unix::pipe;

use super::socket;

/// Pipes and sockets (Node gives its children those) are polled, since tokio's own standard I/O costs a thread hop.
pub fn input() -> io::Result<Box<dyn AsyncRead + Send + Unpin>> {
    Ok(match duplicate(io::stdin())? {
        (FileType::Fifo, descriptor) => Box::new(pipe::Receiver::from_owned_fd(descriptor)?),
        (FileType::Socket, descriptor) => Box::new(socket::polled(descriptor.into())?),
        _ => Box::new(tokio::io::stdin()),
    })
}

/// Polled as [`input`] is.
pub fn output() -> io::Result<Box<dyn AsyncWrite + Send + Unpin>> {
    Ok(match duplicate(io::stdout())? {
        (FileType::Fifo, descriptor) => Box::new(pipe::Sender::from_owned_fd(descriptor)?),
        (FileType::Socket, descriptor) => Box::new(socket::polled(descriptor.into())?),
        _ => Box::new(tokio::io::stdout()),
    })
}

/// Sends this process's standard error to a file, or else nowhere.
pub fn redirect_errors(file: Option<File>) -> io::Result<()> {
    let file = file.map_or_else(|| File::options().write(true).open("/dev/null"), Ok)?;
    Ok(rustix::stdio::dup2_stderr(file)?)
}

/// What a child process writes to.
pub trait ChildPipe: AsyncRead + Unpin {
    /// Adds what the pipe holds now to the spare room of `buffer`, whether or not the runtime has noticed it.
    fn read_waiting(&self, buffer: &mut Vec<u8>) -> io::Result<usize>;
}

impl<P: AsyncRead + AsFd + Unpin> ChildPipe for P {
    fn read_waiting(&self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        Ok(rustix::io::read(self, rustix::buffer::spare_capacity(buffer))?)
    }
}

fn duplicate(stream: impl AsFd) -> io::Result<(FileType, OwnedFd)> {
    Ok((FileType::from_raw_mode(fstat(&stream)?.st_mode), stream.as_fd().try_clone_to_owned()?))
}
