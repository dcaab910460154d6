//! cameleer-gen, installed outside the checkout.

use std::path::Path;
use std::process::Command;

use crate::support::folder::{self, Folder};
use crate::support::{self, succeed};

/// Installs it from `source`, removes that, and has it write the shop.
fn shop_from(source: &Path, how: &[&str], scratch: &Folder) -> folder::Files {
    let root = Folder::with(&[]);
    let mut install = support::cargo(&scratch.path(""));
    // It shares the dependencies, but must not replace the binary that other tests are running.
    install.env("CARGO_BUILD_BUILD_DIR", support::target());
    install.env("CARGO_TARGET_DIR", root.path("target"));
    install.args(["install", "--debug", "--locked", "--quiet", "--root"]).arg(root.path(""));
    succeed(install.args(how));
    std::fs::remove_dir_all(source).unwrap();
    let mut installed = Command::new(root.path("bin/cameleer-gen"));
    installed.current_dir(root.path("")).arg(support::root().join("specs/shop.yaml"));
    succeed(installed.args(["-o", "shop"]));
    succeed(Command::new(root.path("bin/cameleer-gen")).arg("init").arg(root.path("shop/starter")));
    root.files("shop")
}

#[test]
#[ignore = "needs git and tar, and builds the generator twice"]
fn from_an_archive_and_from_git_it_writes_the_same_shop() {
    let scratch = Folder::with(&[]);
    let shop = support::root().join("specs/shop.yaml");
    scratch.run(&[shop.to_str().unwrap(), "-o", "shop"]).succeeds();
    scratch.run(&["init", "shop/starter"]).succeeds();
    let expected = scratch.files("shop");

    let mut package = support::cargo(support::root());
    package.args(["package", "--no-verify", "--allow-dirty", "--locked", "-p", "cameleer-gen"]);
    succeed(package.arg("--target-dir").arg(scratch.path("")));
    let name = concat!("cameleer-gen-", env!("CARGO_PKG_VERSION"));
    let archive = format!("package/{name}.crate");
    succeed(Command::new("tar").current_dir(scratch.path("")).args(["-xzf", &archive]));
    assert!(shop_from(&scratch.path(name), &["--path", name], &scratch) == expected);

    // A repository of the files as they are now, committed or not.
    let repository = scratch.path("repository");
    std::fs::create_dir(&repository).unwrap();
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(&repository).env("GIT_CONFIG_GLOBAL", "/dev/null");
        succeed(
            git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(arguments),
        );
    };
    git(&["init"]);
    git(&["--work-tree", support::root().to_str().unwrap(), "add", "--all"]);
    git(&["commit", "--message", "All"]);
    let url = format!("file://{}", repository.display());
    assert!(shop_from(&repository, &["--git", &url, "cameleer-gen"], &scratch) == expected);
}
