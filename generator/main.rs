//! The command line.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use cameleer_gen::diagnostic::printable;
use cameleer_gen::{Context, Crate, Inputs, Plan, compile, prepare, summary};
use clap::{Args, Parser, Subcommand};

/// Deeply nested specs are walked by recursion. Only the pages that are touched cost memory.
const STACK_SIZE: usize = 512 << 20;

const EXAMPLES: &str = "\
Examples:
  cameleer-gen specs/shop.yaml -o generated/            write the crate
  cameleer-gen specs/shop.yaml -o generated/ --check    in CI: fail if it is out of date
  cameleer-gen check specs/shop.yaml                    only report mistakes

Exit status: 0 done; 1 errors in the input, or --check found a difference; 2 wrong usage.";

/// Compiles Camel-style YAML routes and OpenAPI descriptions into an MCP server crate.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    inputs: InputArgs,
    /// The crate's folder
    #[arg(short, long, value_name = "DIR", required = true)]
    output: Option<PathBuf>,
    /// Write nothing; print the difference and fail if the folder is out of date
    #[arg(long)]
    check: bool,
    /// Overwrite files that were edited by hand, or that cameleer-gen did not write
    #[arg(long, conflicts_with = "check")]
    force: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Report mistakes in the specs, and write nothing
    Check {
        #[command(flatten)]
        inputs: InputArgs,
        /// Print the diagnostics as a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Ask PostgreSQL or MySQL about the specs' SQL, and keep the answers in STEM.queries.json
    Prepare {
        #[command(flatten)]
        inputs: InputArgs,
    },
}

#[derive(Args)]
struct InputArgs {
    /// Route files and OpenAPI descriptions, in any mix
    #[arg(value_name = "SPEC", required = true)]
    specs: Vec<PathBuf>,
    /// The settings [default: STEM.properties beside the first spec, else application.properties]
    #[arg(long, value_name = "FILE")]
    properties: Option<PathBuf>,
    /// A setting that overrides the file's
    #[arg(long = "prop", value_name = "KEY=VALUE", value_parser = key_and_value)]
    overrides: Vec<(String, String)>,
    /// The name of the crate and its binary [default: STEM-mcp]
    #[arg(long, value_name = "CRATE")]
    name: Option<String>,
    /// Make the crate a member of your workspace, not a workspace of its own
    #[arg(long)]
    member: bool,
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| !key.trim().is_empty())
        .ok_or("expected KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

impl From<InputArgs> for Inputs {
    fn from(InputArgs { specs, properties, overrides, name, member, strict }: InputArgs) -> Self {
        Self { specs, properties, overrides, name, is_member: member, strict }
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let worker = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(|| run(cli));
    match worker.map(std::thread::JoinHandle::join) {
        Ok(Ok(Ok(()))) => return ExitCode::SUCCESS,
        Ok(Ok(Err(message))) => say(&format!("error: {message}")),
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => say(&format!("error: cannot start: {error}")),
    }
    ExitCode::FAILURE
}

fn run(cli: Cli) -> Result<(), String> {
    let (inputs, as_json) = match cli.command {
        Some(Command::Check { inputs, json }) => (inputs, json),
        Some(Command::Prepare { inputs }) => {
            let (cx, outcome) = prepare(&inputs.into());
            report(&cx, false);
            return outcome.map(|done| say(&done));
        }
        None => (cli.inputs, false),
    };
    let (cx, compiled) = compile(&inputs.into());
    let errors = report(&cx, as_json);
    let compiled = compiled.ok_or_else(|| {
        let outcome = if cli.output.is_some() && !cli.check { "; nothing was written" } else { "" };
        format!("found {errors} {}{outcome}", if errors == 1 { "error" } else { "errors" })
    })?;
    match cli.output {
        Some(folder) if cli.check => check(&folder, compiled),
        Some(folder) => write(&folder, compiled, cli.force),
        None if as_json => Ok(()),
        None => {
            say(&summary(&compiled.program));
            Ok(())
        }
    }
}

/// Gives the number of errors.
fn report(cx: &Context, as_json: bool) -> usize {
    let diagnostics = cx.diagnostics();
    if as_json {
        print(&format!(
            "{:#}\n",
            serde_json::Value::from_iter(
                diagnostics.iter().map(|diagnostic| diagnostic.to_json(&cx.sources))
            )
        ));
    } else {
        let colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        for diagnostic in &diagnostics {
            let _ = writeln!(std::io::stderr(), "{}\n", diagnostic.render(&cx.sources, colour));
        }
    }
    diagnostics.iter().filter(|diagnostic| diagnostic.is_error).count()
}

fn check(folder: &Path, compiled: Crate) -> Result<(), String> {
    let diff = Plan::new(folder, compiled.files, false)?.diff();
    if !diff.is_empty() {
        print(&diff);
        return Err(format!(
            "{} is out of date; run this command without --check",
            folder.display()
        ));
    }
    say(&format!("{} is up to date", folder.display()));
    Ok(())
}

fn write(folder: &Path, Crate { program, files }: Crate, force: bool) -> Result<(), String> {
    let plan = Plan::new(folder, files, force)?;
    let conflicts = plan.conflicts();
    if !conflicts.is_empty() && !force {
        return Err(format!(
            "nothing was written, because\n  {}\nMove those changes into the spec, or pass --force to lose them.",
            conflicts.join("\n  ")
        ));
    }
    plan.apply()?;
    say(&summary(&program));
    say(&match plan.counts() {
        (0, 0) => format!("{} is up to date", folder.display()),
        (written, deleted) => {
            let manifest = folder.join("Cargo.toml");
            format!(
                "{}: {written} written, {deleted} deleted. Next: cargo run --manifest-path {manifest:?} -- tool list",
                folder.display()
            )
        }
    });
    Ok(())
}

/// Unlike `print!`, these do not panic when the reader has gone.
fn print(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}

fn say(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(line));
}
