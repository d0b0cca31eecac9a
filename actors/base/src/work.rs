//! Slow work, which an actor hands back to be done outside it.

use std::panic::resume_unwind;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures::future::BoxFuture;

use crate::{Error, Result};

/// The slow part of a call. It runs on the caller's task and is dropped when the call is cancelled.
pub struct Work<R>(BoxFuture<'static, Result<R>>);

impl<R: Send + 'static> Work<R> {
    pub fn done(reply: R) -> Self {
        Self::future(std::future::ready(Ok(reply)))
    }

    pub fn future(work: impl Future<Output = Result<R>> + Send + 'static) -> Self {
        Self(Box::pin(work))
    }

    /// Work that waits on the disk. Once begun it runs to its end, even if the call is cancelled.
    pub fn blocking(work: impl FnOnce() -> Result<R> + Send + 'static) -> Self {
        Self::future(async {
            tokio::task::spawn_blocking(work).await.map_err(|stopped| match stopped.try_into_panic() {
                Ok(panic) => resume_unwind(panic),
                Err(_) => Error::cancelled(),
            })?
        })
    }

    /// Like [`Work::blocking`], unless the work is so `quick` that handing it to another thread would cost more.
    pub fn blocking_unless(quick: bool, work: impl FnOnce() -> Result<R> + Send + 'static) -> Self {
        if quick { Self::future(async { work() }) } else { Self::blocking(work) }
    }

    pub fn map<S: Send + 'static>(self, convert: impl FnOnce(R) -> S + Send + 'static) -> Work<S> {
        Work::future(async move { self.await.map(convert) })
    }
}

impl<R> Future for Work<R> {
    type Output = Result<R>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.as_mut().poll(context)
    }
}
