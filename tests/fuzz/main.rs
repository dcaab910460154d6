//! A coverage-guided fuzzer for the compiler's parsers. `run`, beside this file, builds and starts it.
//!
//! Whatever the input, the compiler must soon give diagnostics that render, or Rust that parses.

mod coverage;
mod mutate;
mod target;

use std::collections::HashSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use fastrand::Rng;

use coverage::Coverage;
use target::{Bench, Input, TARGETS};

/// As in the binary.
const STACK_SIZE: usize = 512 << 20;
const PATIENCE: Duration = Duration::from_secs(20);

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [target, seconds, folder] = &arguments[..] else { usage() };
    let Some(target) = TARGETS.iter().find(|known| known.name == target) else { usage() };
    let length = Duration::from_secs(seconds.parse().unwrap_or_else(|_| usage()));
    let folder = Path::new(folder).join(target.name);

    let (pulse, pulses) = mpsc::channel();
    let (bench, kept) = (Bench::new(target, folder.join("last")), folder.clone());
    let worker = std::thread::Builder::new().stack_size(STACK_SIZE);
    let worker = worker.spawn(move || fuzz(&bench, &kept, length, || pulse.send(()).unwrap()));
    loop {
        match pulses.recv_timeout(PATIENCE) {
            Ok(()) => {}
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => fail("the spec in last/ takes too long", &folder),
        }
    }
    if !matches!(worker.unwrap().join(), Ok(0)) {
        fail("see findings/", &folder);
    }
}

/// Gives the number of different faults.
fn fuzz(bench: &Bench, folder: &Path, length: Duration, pulse: impl Fn()) -> usize {
    let kept = fs::read_dir(folder.join("corpus")).into_iter().flatten();
    let kept = kept.map(|entry| Input::parse(&fs::read_to_string(entry.unwrap().path()).unwrap()));
    let mut waiting: Vec<_> = kept.chain(bench.target.samples()).collect();
    let (mut corpus, mut coverage, mut rng) = (Vec::new(), Coverage::default(), Rng::new());
    let (mut runs, mut accepted, mut faults) = (0, 0, HashSet::new());
    let end = Instant::now() + length;
    while Instant::now() < end {
        let input = waiting.pop().unwrap_or_else(|| bench.target.mutate(&corpus, &mut rng));
        let outcome = catch_unwind(AssertUnwindSafe(|| bench.accepts(&input)));
        let is_new = coverage.grew();
        match outcome {
            Ok(is_accepted) => {
                accepted += usize::from(is_accepted);
                if is_new {
                    keep(&folder.join("corpus"), &input);
                    // Damage to what is accepted is the likelier to reach the back end.
                    corpus.extend(vec![input; if is_accepted { 8 } else { 1 }]);
                }
            }
            Err(_) if is_new => _ = faults.insert(keep(&folder.join("findings"), &input)),
            Err(_) => {}
        }
        runs += 1;
        pulse();
    }
    let (name, edges) = (bench.target.name, coverage.edges());
    println!("{name}: {runs} runs, {accepted} accepted, {edges} edges, {} faults", faults.len());
    faults.len()
}

fn keep(folder: &Path, input: &Input) -> PathBuf {
    let (text, mut hasher) = (input.to_string(), DefaultHasher::new());
    text.hash(&mut hasher);
    let path = folder.join(format!("{:016x}", hasher.finish()));
    fs::create_dir_all(folder).and_then(|()| fs::write(&path, text)).unwrap();
    path
}

fn usage() -> ! {
    let names: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
    eprintln!("usage: tests/fuzz/run {} SECONDS", names.join("|"));
    std::process::exit(2)
}

fn fail(cause: &str, folder: &Path) -> ! {
    eprintln!("{}: {cause}", folder.display());
    std::process::exit(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROUNDS: usize = 200;

    #[test]
    fn damaged_samples_are_refused_or_give_rust() {
        let round = |target: &'static target::Target| {
            let folder = tempfile::tempdir().unwrap();
            let (bench, samples) = (Bench::new(target, folder.path().into()), target.samples());
            let accepts = |input: &Input| {
                catch_unwind(AssertUnwindSafe(|| bench.accepts(input)))
                    .unwrap_or_else(|_| panic!("with this input:\n{input}"))
            };
            for sample in &samples {
                assert_eq!(accepts(sample), !target::is_remote(&sample.frame), "{sample}");
            }
            let mut rng = Rng::with_seed(7);
            let accepted = (0..ROUNDS).filter(|_| accepts(&target.mutate(&samples, &mut rng)));
            let accepted = accepted.count();
            assert!((ROUNDS / 20..ROUNDS).contains(&accepted), "{}: {accepted}", target.name);
        };
        std::thread::scope(|scope| {
            for target in &TARGETS {
                let worker = std::thread::Builder::new().stack_size(STACK_SIZE);
                worker.spawn_scoped(scope, || round(target)).unwrap();
            }
        });
    }
}
