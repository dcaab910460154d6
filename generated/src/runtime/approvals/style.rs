//! The page's style sheet, and the policy that lets a browser use nothing else.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

pub static POLICY: LazyLock<String> = LazyLock::new(|| {
    format!(
        "default-src 'none'; style-src 'sha256-{}'; form-action 'self'; frame-ancestors 'none'; \
         base-uri 'none'",
        BASE64_STANDARD.encode(Sha256::digest(STYLE))
    )
});

pub const STYLE: &str = "
:root {
  color-scheme: light dark;
  --page: #f6f5f1; --card: #fff; --line: #e3e0d8; --edge: #b9b6ac; --ink: #1f2421; --quiet: #626862;
  --good: #17663f; --good-wash: #e2f3e8; --bad: #a82a20; --bad-wash: #fbe9e6;
  --warn: #80520a; --warn-wash: #fbf0d7;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #151816; --card: #1e2220; --line: #363c38; --edge: #5b635d; --ink: #e9ebe7; --quiet: #a0a8a1;
    --good: #74d3a0; --good-wash: #193526; --bad: #f59d93; --bad-wash: #42211d;
    --warn: #ecc372; --warn-wash: #3a2f15;
  }
}
* { box-sizing: border-box; margin: 0; min-width: 0; }
body {
  background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 1rem/1.5 Inter, system-ui, sans-serif;
}
a { color: var(--good); }
b { font-weight: 600; }
time { white-space: nowrap; }
code, .json { font-family: ui-monospace, Menlo, Consolas, monospace; font-size: .92em; }
h1, h2 { font-size: 1.2rem; font-weight: 650; }
h3 { font-size: 1.05rem; font-weight: 600; }
:focus-visible { outline: 2px solid var(--good); outline-offset: 2px; }

header, main { padding-inline: max(1rem, 50% - 22rem); }
header, header form, .heading, .top, nav {
  display: flex; align-items: center; justify-content: space-between; gap: .75rem;
}
header { min-height: 4rem; padding-block: .5rem; background: var(--card); border-bottom: 1px solid var(--line); }
header a { display: grid; color: inherit; text-decoration: none; line-height: 1.3; }
header span { color: var(--quiet); font-size: .85rem; }
header form { flex: none; max-width: 55%; }
header button { min-height: 2.25rem; padding-inline: .75rem; font-size: .85rem; }
main { display: grid; gap: .85rem; padding-block: 1.25rem 3rem; }
.heading { margin-top: .5rem; }
.heading a, nav { font-size: .9rem; }
nav:empty, dl:empty { display: none; }
.count { margin-left: .25rem; color: var(--quiet); font-weight: 400; }

.card { padding: 1.1rem; background: var(--card); border: 1px solid var(--line); border-radius: .75rem; }
.top { align-items: baseline; }
.quiet { color: var(--quiet); font-size: .875rem; }
.quiet b { color: var(--ink); font-weight: 500; }
.tag { flex: none; padding: .1rem .6rem; border-radius: 1rem; background: var(--line); font-size: .8rem; font-weight: 550; }
.notice { padding: .7rem 1.1rem; border-radius: .6rem; background: var(--line); font-size: .925rem; }
.audit { padding-block: 0; background: none; color: var(--quiet); font-size: .85rem; }
.audit.bad { order: -1; padding-block: .7rem; }
.good { color: var(--good); background: var(--good-wash); }
.bad { color: var(--bad); background: var(--bad-wash); }
.warn { color: var(--warn); background: var(--warn-wash); }
.empty { padding: 1.75rem; border: 1px dashed var(--line); border-radius: .75rem; color: var(--quiet); text-align: center; }

dl { margin-top: .85rem; border-radius: .5rem; background: var(--page); }
dl div { display: grid; grid-template-columns: minmax(6rem, 22%) 1fr; gap: 0 .75rem; align-items: baseline; padding: .45rem .8rem; }
dl div + div, li + li { border-top: 1px solid var(--line); }
dt { color: var(--quiet); font-size: .875rem; }
/* Stacked accents must not be able to paint over a neighbour. */
.text { white-space: pre-wrap; overflow: hidden; }
.rows { padding-block: 0; list-style: none; }
.rows li { padding-block: .75rem; }
.rows a { color: inherit; font-weight: 550; text-decoration: none; }
.rows .text { margin-top: .3rem; padding-left: .6rem; border-left: 2px solid var(--line); font-size: .9rem; }

input, button { min-height: 2.75rem; padding-inline: .8rem; border: 1px solid var(--edge); border-radius: .5rem; background: var(--card); color: inherit; font: inherit; }
button { flex: none; padding-inline: 1.25rem; font-weight: 550; cursor: pointer; }
button:hover { filter: brightness(.95); }
.primary { border-color: var(--good); background: var(--good); color: var(--card); }
.reject { border-color: currentColor; color: var(--bad); }
.actions { display: grid; grid-template-columns: minmax(9rem, 22%) 1fr; gap: .75rem 2rem; align-items: center; margin-top: 1rem; }
.actions form { display: flex; gap: .5rem; }
.actions input, .actions .primary { flex: 1; }
/* After a decision the next call moves up, and a second tap must not land on it. */
.actions .primary { animation: wake .8s; }
@keyframes wake { 0%, 99% { pointer-events: none; } 0% { opacity: .4; } }
.sign-in { display: grid; gap: .6rem; width: min(100%, 24rem); margin: 8vh auto 0; padding: 1.5rem; }
.sign-in label { margin-top: .6rem; font-size: .9rem; font-weight: 550; }
@media (max-width: 34rem) {
  .actions { grid-template-columns: 1fr; gap: 1.5rem; }
}
";
