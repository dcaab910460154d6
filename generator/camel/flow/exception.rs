//! Lowers `doTry` and `onException`.
//!
//! A handler sees the exchange as it was before the first step that can fail. What later steps set
//! may or may not have been set when the exception came, so reading it there is an error.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::Flow;
use super::branch::Arm;
use super::exchange::Held;
use crate::camel::route::{Branch, Step, StepKind, Target};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Action, Block, Statement, Type};
use crate::simple::{EXCEPTION, Slot, Store};
use crate::source::Span;

impl Flow<'_> {
    pub(super) fn attempt(
        &mut self,
        steps: &[Step],
        clauses: &[Branch],
        finally: &[Step],
        rolls_back: bool,
        span: Span,
        block: &mut Block,
    ) {
        let rethrow = [Step { span, kind: StepKind::Rethrow }];
        let with_clauses = |flow: &mut Self, block: &mut Block| match clauses {
            [] => flow.steps(steps, block, None),
            _ => flow.guard_steps(steps, span, block, |flow, block| {
                if rolls_back {
                    block.push(Action::RollBack);
                }
                flow.choice(clauses, &rethrow, span, block, None);
            }),
        };
        if finally.is_empty() {
            return with_clauses(self, block);
        }
        let mut unsure = IndexMap::new();
        self.slots_set(
            steps.iter().chain(clauses.iter().flat_map(|clause| &clause.steps)),
            &mut unsure,
            &mut HashSet::new(),
        );
        let attempt = self.arm(None, with_clauses);
        self.guard(attempt, unsure, span, block, |flow, block| {
            flow.steps(finally, block, None);
            flow.steps(&rethrow, block, None);
        });
        self.steps(finally, block, None);
    }

    fn guard_steps(
        &mut self,
        steps: &[Step],
        span: Span,
        block: &mut Block,
        handle: impl FnOnce(&mut Self, &mut Block),
    ) {
        let mut attempt = Block::default();
        // The exchange before the first step that can fail, and the steps from it to the last such.
        let mut risky = None;
        for index in 0..steps.len() {
            let before = self.exchange().clone();
            let mut lowered = Block::default();
            self.steps(&steps[index..=index], &mut lowered, None);
            let diverges = lowered.diverges;
            if lowered.can_fail() {
                risky.get_or_insert((before, index..index)).1.end = index;
            }
            if risky.is_some() {
                attempt.append(lowered)
            } else {
                block.append(lowered)
            }
            if diverges {
                break;
            }
        }
        let Some((before, range)) = risky else {
            let handle = |flow: &mut Self, block: &mut Block| {
                flow.hold_exception();
                handle(flow, block);
            };
            return self.untaken(handle, |_| {});
        };
        // A plain step that fails has set nothing.
        let is_compound = matches!(
            steps[range.end].kind,
            StepKind::Choice { .. } | StepKind::Call(_) | StepKind::Try { .. }
        );
        let mut unsure = IndexMap::new();
        self.slots_set(
            &steps[range.start..range.end + usize::from(is_compound)],
            &mut unsure,
            &mut HashSet::new(),
        );
        let attempt = Arm { block: attempt, exchange: std::mem::replace(self.exchange(), before) };
        self.guard(attempt, unsure, span, block, handle);
    }

    fn hold_exception(&mut self) -> crate::ir::LocalId {
        let (id, exception) = self.frame().new_local("exception", Type::Dynamic);
        self.exchange().set(Store::Property.slot(EXCEPTION), EXCEPTION, exception);
        id
    }

    fn guard(
        &mut self,
        mut attempt: Arm,
        unsure: IndexMap<Slot, String>,
        span: Span,
        block: &mut Block,
        handle: impl FnOnce(&mut Self, &mut Block),
    ) {
        let mut exception = None;
        let mut handler = self.arm(None, |flow, block| {
            for (slot, name) in unsure {
                let error = Diagnostic::error(Code::NeverSet, span, format!("`{name}` is read after an exception, but the steps that failed may or may not have set it"))
                    .help("set it again where the exception is handled, or set it before the steps that can fail");
                flow.exchange().slots.insert(slot, Held { name, value: Err(error), is_outgoing: false });
            }
            flow.exchange().sent = attempt.exchange.sent;
            exception = Some(flow.hold_exception());
            handle(flow, block);
        });
        if attempt.block.diverges {
            block
                .statements
                .push(Statement { results: vec![exception], action: Action::Catch(attempt.block) });
            block.append(handler.block);
            *self.exchange() = handler.exchange;
        } else if let Some(exception) = exception {
            let results = if handler.block.diverges {
                self.merge(&mut [&mut attempt], span)
            } else {
                self.merge(&mut [&mut attempt, &mut handler], span)
            };
            block.statements.push(Statement {
                results,
                action: Action::Try { attempt: attempt.block, exception, handler: handler.block },
            });
        }
    }

    /// Every slot that the steps set on any path, with its name.
    fn slots_set<'s>(
        &self,
        steps: impl IntoIterator<Item = &'s Step>,
        slots: &mut IndexMap<Slot, String>,
        called: &mut HashSet<String>,
    ) {
        for step in steps {
            let (target, inner): (_, Vec<&Step>) = match &step.kind {
                StepKind::Set(target, _) => (Some(target), Vec::new()),
                StepKind::Sql(sql) => (sql.target.as_ref(), Vec::new()),
                StepKind::Marshal
                | StepKind::Unmarshal
                | StepKind::Elicit
                | StepKind::Approve
                | StepKind::Deny
                | StepKind::Http(_)
                | StepKind::Operation { .. }
                | StepKind::Bean { .. }
                | StepKind::Split { collects: true, .. } => (Some(&Target::Body), Vec::new()),
                StepKind::Choice { branches, otherwise } => (
                    None,
                    branches.iter().flat_map(|branch| &branch.steps).chain(otherwise).collect(),
                ),
                StepKind::Try { steps, clauses, finally, .. } => (
                    None,
                    clauses
                        .iter()
                        .flat_map(|clause| &clause.steps)
                        .chain(steps)
                        .chain(finally)
                        .collect(),
                ),
                StepKind::Call(name) if called.insert(name.value.clone()) => (
                    None,
                    self.direct
                        .get(name.as_str())
                        .into_iter()
                        .flat_map(|route| &route.steps)
                        .collect(),
                ),
                _ => (None, Vec::new()),
            };
            slots.extend(target.map(|target| match target {
                Target::Body => (Slot::Body, "body".to_owned()),
                Target::Named(store, name) => (store.slot(name), name.value.clone()),
            }));
            self.slots_set(inner, slots, called);
        }
    }
}
