//! Every whole spec that the manual shows generates.
//!
//! A YAML block is a whole spec if it starts with a route. It gets the `properties` and `sql`
//! blocks that stand above it on its page; the SQL goes by the name in its first line, `-- NAME`.
//! A block of scenarios is checked against the specs above it, or else against the shop.

use super::folder::{Folder, files};
use crate::support;

#[test]
fn the_specs_in_the_manual_generate() {
    let docs =
        std::fs::read_dir(support::root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs
        .chain([support::root().join("README.md")])
        .filter(|path| path.extension() == Some("md".as_ref()));
    let pages =
        paths.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap()));
    let mut count = 0;
    for (page, text) in pages {
        let (folder, mut routes) = (Folder::with(&[]), String::new());
        for (language, code) in
            text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
        {
            let first = code.lines().find(|line| !line.starts_with('#')).unwrap_or_default();
            match (language, first.strip_prefix("-- ")) {
                ("properties", _) => folder.write("spec.properties", code),
                ("sql", Some(name)) => folder.write(name, code),
                ("yaml", _) if first.starts_with("- route:") || first.starts_with("- from:") => {
                    folder.write("spec.yaml", code);
                    let run = folder.run(&["check", "--strict", "spec.yaml"]);
                    assert_eq!(run.status, Some(0), "in {page}:\n{}", run.stderr);
                    routes += code;
                    count += 1;
                }
                ("yaml", _) if first == "scenarios:" => {
                    folder.write("spec.yaml", &routes);
                    if routes.is_empty() {
                        let shop = files(&support::root().join("specs"));
                        for (path, text) in shop {
                            folder.write(&path.replace("shop.", "spec."), &text);
                        }
                    }
                    folder.write("spec.scenarios.yaml", code);
                    let run = folder.run(&["check", "--strict", "spec.yaml"]);
                    assert_eq!(run.status, Some(0), "in {page}:\n{}", run.stderr);
                }
                _ => {}
            }
        }
    }
    assert!(count >= 3, "only {count} were found");
}
