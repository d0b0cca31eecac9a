//! Searching files on several threads, and stopping as soon as the first ones in order have given enough.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use base::notices::Notices;
use base::os::exact::open_file;
use base::os::{FileFacts, FileKind, Stat};
use base::stamps::Stamp;
use grep::searcher::{BinaryDetection, Searcher, SearcherBuilder};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::hits::{Collector, Hit, Want};
use super::pattern::Pattern;
use crate::door::Place;
use crate::tree::folder::Folder;
use crate::tree::glob::FileGlob;
use crate::tree::index::Indexer;
use crate::tree::location::Location;
use crate::tree::reading::{BINARY_PROBE, read_at, threads};
use crate::tree::snapshot::Snapshot;
use crate::tree::targets::{Span, Target, Targets};

/// A search that is over sooner would gain less from more threads than they cost to start.
const ALONE_FOR: Duration = Duration::from_micros(500);
/// The longest line, or with `multiline` the largest file.
const MOST_MEMORY: usize = 256 << 20;

/// A search of file contents, as ripgrep would make it, that never reads a secret file.
pub struct Search<'a> {
    /// The folder that is searched, or that of the one file.
    pub location: &'a Location,
    pub searched: &'a Searched,
    pub pattern: &'a Pattern,
    pub glob: Option<FileGlob>,
    pub indexer: &'a Indexer,
    pub threads: usize,
    pub cancel: &'a CancellationToken,
    pub notices: &'a Notices,
}

/// What is searched.
pub enum Searched {
    File(Box<Place>),
    /// With the snapshot that holds it, unless it was read from the disk.
    Folder(Arc<Folder>, Option<Arc<Snapshot>>),
}

pub(super) struct Outcome {
    pub target: Target,
    pub count: usize,
    pub hits: Vec<Hit>,
    pub binary: bool,
    pub failure: Option<io::Error>,
}

impl Search<'_> {
    /// The files with hits or trouble, in order, at least up to where their `worth` adds up to `enough`.
    pub(super) fn run(
        &self,
        targets: Targets,
        want: Want,
        enough: usize,
        worth: impl Fn(&Outcome) -> usize + Sync,
    ) -> Vec<Outcome> {
        let reports_binary = matches!(self.searched, Searched::File(_));
        let queue = Mutex::new(targets.fuse().enumerate());
        let (outcomes, found) = (Mutex::new(Vec::new()), AtomicUsize::new(0));
        // Files are taken in order, so once enough is found, all that come before it are under way.
        let step = |worker: &mut Worker| {
            let still_wanted = enough.checked_sub(found.load(Ordering::Relaxed)).filter(|wanted| *wanted > 0);
            still_wanted.filter(|_| !self.cancel.is_cancelled())?;
            let (number, target) = queue.lock().next()?;
            let outcome = worker.outcome(target);
            if outcome.count > 0 || outcome.failure.is_some() || (outcome.binary && reports_binary) {
                found.fetch_add(worth(&outcome), Ordering::Relaxed);
                outcomes.lock().push((number, outcome));
            }
            Some(())
        };
        let work_on = |worker: &mut Worker| while step(worker).is_some() {};

        let started = Instant::now();
        let mut worker = Worker::new(self, want);
        while step(&mut worker).is_some() {
            if started.elapsed() > ALONE_FOR {
                std::thread::scope(|scope| {
                    let help = || work_on(&mut Worker::new(self, want));
                    (1..threads().min(self.threads))
                        .for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, help));
                    work_on(&mut worker);
                });
            }
        }
        let mut outcomes = outcomes.into_inner();
        outcomes.sort_unstable_by_key(|(number, _)| *number);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }
}

struct Worker<'a> {
    search: &'a Search<'a>,
    want: Want<'a>,
    /// For whole files, and for parts, where what looks like a byte order mark is none. Made on demand.
    searchers: [Option<Searcher>; 2],
    buffer: Vec<u8>,
}

impl<'a> Worker<'a> {
    fn new(search: &'a Search, want: Want<'a>) -> Self {
        Self { search, want, searchers: [None, None], buffer: Vec::new() }
    }

    fn outcome(&mut self, target: Target) -> Outcome {
        let mut collector = Collector::new(&self.search.pattern.matcher, self.want, &target.path, target.skipped);
        let failure = self.read(&target, &mut collector).err().filter(|error| error.kind() != io::ErrorKind::NotFound);
        let Collector { count, hits, binary, .. } = collector;
        Outcome { target, count, hits, binary, failure }
    }

    fn read(&mut self, target: &Target, collector: &mut Collector) -> io::Result<()> {
        let file = open_file(&self.search.location.path.join(&target.path))?;
        let stat = Stat::of_open(&file)?;
        if stat.kind() != FileKind::File {
            return Ok(());
        }
        let (context, multiline) = (self.want.context.unwrap_or(0), self.search.pattern.flags.multiline);
        let in_parts =
            !target.spans.contains(&Span::WHOLE) && context == 0 && !multiline && Stamp::of(&stat) == target.stamp;
        let searcher = self.searchers[usize::from(in_parts)].get_or_insert_with(|| {
            let mut builder = SearcherBuilder::new();
            builder.line_number(self.want.context.is_some()).before_context(context).after_context(context);
            builder.multi_line(multiline).heap_limit(Some(MOST_MEMORY)).bom_sniffing(!in_parts);
            builder.binary_detection(if in_parts { BinaryDetection::none() } else { BinaryDetection::quit(0) }).build()
        });
        let matcher = &self.search.pattern.matcher;
        let size = stat.size() as usize;
        if in_parts {
            for span in &target.spans {
                collector.lines_before = span.lines_before.into();
                let lines = read_at(&file, span.start.into(), span.length as usize, &mut self.buffer)?;
                searcher.search_slice(matcher, lines, &mut *collector)?;
                if !collector.wants_more() {
                    break;
                }
            }
            Ok(())
        } else if (1..=BINARY_PROBE).contains(&size) {
            searcher.search_slice(matcher, read_at(&file, 0, size, &mut self.buffer)?, collector)
        } else {
            searcher.search_reader(matcher, UntilCancelled(file, self.search.cancel), collector)
        }
    }
}

struct UntilCancelled<'a>(File, &'a CancellationToken);

impl Read for UntilCancelled<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_cancelled() { Ok(0) } else { self.0.read(buffer) }
    }
}
