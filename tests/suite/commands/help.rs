//! Help, completions and colour.

use super::assert_holds;
use crate::support::{self, folder, folder::Folder};

fn commands(folder: &Folder) -> Vec<String> {
    let help = folder.run(&["--help"]).succeeds().stdout;
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = lines.map_while(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").map(str::to_owned).collect()
}

#[test]
fn every_command_has_examples_and_is_completed() {
    let folder = Folder::with(&[]);
    let commands = commands(&folder);
    assert!(commands.len() >= 5, "{commands:?}");
    for command in &commands {
        let help = folder.run(&[command, "--help"]).succeeds().stdout;
        assert_holds(
            help.split_once("Examples:").unwrap().1,
            &[&format!("cameleer-gen {command}")],
        );
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = folder.run(&["completions", shell]).succeeds().stdout;
        commands.iter().for_each(|command| assert_holds(&script, &[command, "from-db"]));
    }
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_a_commands_own_options() {
    let script = Folder::with(&[]).run(&["completions", "bash"]).succeeds().stdout;
    let typing = "COMP_WORDS=(cameleer-gen run --rel); COMP_CWORD=2
        _cameleer__gen cameleer-gen --rel run; echo ${COMPREPLY[@]}";
    let mut bash = std::process::Command::new("bash");
    assert_eq!(folder::finish(bash.arg("-c").arg(script + typing)).stdout, "--release\n");
}

#[test]
fn there_is_no_colour_in_a_pipe_unless_it_is_forced() {
    let tool = |reply| {
        format!("- from: {{uri: 'ai-tool:a', steps: [{{setBody: {{constant: {reply}}}}}]}}")
    };
    let folder = Folder::with(&[("a.yaml", &tool("Hi")), ("wrong.yaml", "- form: {}")]);
    folder.run(&["a.yaml", "-o", "out"]).succeeds();
    folder.write("a.yaml", &tool("Bye"));
    let commands: [&[&str]; 3] =
        [&["--help"], &["check", "wrong.yaml"], &["a.yaml", "-o", "out", "--check"]];
    for (arguments, force) in commands.into_iter().flat_map(|it| [(it, ""), (it, "1")]) {
        let mut command = support::generator();
        command.current_dir(folder.path("")).env_clear().env("CLICOLOR_FORCE", force);
        let run = folder::finish(command.args(arguments));
        let shown = if arguments[0] == "check" { run.stderr } else { run.stdout };
        assert_eq!(shown.contains('\u{1b}'), force == "1", "{shown}");
    }
}
