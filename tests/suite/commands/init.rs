//! The starter project.

use super::assert_holds;
use crate::support::{self, folder::Folder};

#[test]
fn the_starter_generates_builds_and_passes_its_scenarios() {
    let folder = Folder::with(&[]);
    let said = folder.run(&["init", "My Chores"]).succeeds().stderr;
    assert_holds(
        &said,
        &["cd 'My Chores'\n", "cameleer-gen run my-chores.yaml -- tool call list_tasks"],
    );
    let spec = folder.path("My Chores/my-chores.yaml");
    let generated = support::generate("starter-mcp", &[spec.to_str().unwrap(), "--strict"]);
    let tested = support::succeed(support::cargo(&generated).args(["test", "--locked"]));
    assert_holds(&String::from_utf8_lossy(&tested.stdout), &["5 passed; 0 failed"]);
}

#[test]
fn each_yaml_file_names_the_schema_that_the_command_prints() {
    let folder = Folder::with(&[]);
    folder.run(&["init", "todo"]).succeeds();
    for (file, kind) in [("todo/todo.yaml", "routes"), ("todo/todo.scenarios.yaml", "scenarios")] {
        let text = folder.read(file);
        let path = text.lines().next().unwrap().strip_prefix("# yaml-language-server: $schema=");
        let printed = folder.run(&["schema", kind]).succeeds().stdout;
        assert!(printed.contains("$schema"));
        assert_eq!(folder.read(&format!("todo/{}", path.unwrap())), printed);
    }
}

#[test]
fn nothing_is_written_if_any_file_exists() {
    let folder = Folder::with(&[("todo/todo.properties", "mine")]);
    folder.run(&["init", "todo"]).fails("todo/todo.properties");
    assert_eq!(Vec::from_iter(folder.files("todo")), [("todo.properties".into(), "mine".into())]);
}

#[test]
fn scenarios_are_found_with_either_ending() {
    let folder = Folder::with(&[]);
    folder.run(&["init", "todo"]).succeeds();
    let [long, short] =
        ["yaml", "yml"].map(|end| folder.path(&format!("todo/todo.scenarios.{end}")));
    std::fs::rename(long, short).unwrap();
    folder.run(&["todo/todo.yaml", "-o", "out"]).succeeds();
    assert_holds(&folder.read("out/tests/scenarios.rs"), &["Water the plants"]);
}

#[test]
fn specs_that_are_named_carelessly_get_the_true_cause() {
    let folder = Folder::with(&[("more.yaml", "- from: {uri: 'ai-tool:hi', steps: [{log: Hi}]}")]);
    folder.run(&["init", "todo"]).succeeds();
    // As `*.yaml` gives them.
    let run = folder.run(&["check", "todo/todo.scenarios.yaml", "todo/todo.yaml"]).succeeds();
    assert_holds(&run.stderr, &["todo-mcp: 4 tools"]);
    folder
        .run(&["check", "more.yaml", "todo/todo.yaml"])
        .fails("name its spec first")
        .fails("found 1 error");
    folder.run(&["run", "todo/todo.yaml", "tool", "list"]).fails("put `--` before");
}

#[test]
fn any_folder_gives_a_project_that_generates() {
    let names = [("2024", "2024"), ("type", "type"), ("Café-MCP", "cafe"), ("日本", "tools")];
    for (name, stem) in names {
        let folder = Folder::with(&[(&format!("{name}/notes.txt"), "mine")]);
        let run = |arguments| support::folder::run_in(&folder.path(name), arguments).succeeds();
        assert!(!run(&["init"]).stderr.contains("cd "));
        run(&["check", "--strict", &format!("{stem}.yaml")]);
    }
}

#[test]
fn a_url_in_the_wrong_place_is_neither_used_nor_shown() {
    const URL: &str = "postgres://jo:hunter22@127.0.0.1:1/shop";
    let wrong: [&[&str]; 5] = [
        &["init", URL],
        &["init", "shop", URL],
        &["init", "--from-db", "mysql://jo:hunter22@127.0.0.1:1/shop"],
        &["init", "--from-db", "host=127.0.0.1 password=hunter22"],
        &["init", "--from-db", "postgres://jo:hunter22@127.0.0.1:port/shop"],
    ];
    for arguments in wrong {
        let folder = Folder::with(&[]);
        let run = folder.run(arguments);
        assert!(run.status != Some(0) && !run.stderr.contains("hunter22"), "{run:?}");
        assert_eq!(folder.path("").read_dir().unwrap().count(), 0);
    }
}
