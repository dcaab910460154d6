//! Lowers `choice` and `filter`, and joins what their branches have set.

use std::mem::{replace, take};

use indexmap::IndexMap;

use super::Flow;
use super::exchange::{Exchange, Held};
use crate::camel::route::{Branch, Step};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Action, Block, Expr, ExprKind, LocalId, Statement, Type};
use crate::simple::Slot;
use crate::source::Span;

/// One way through a branch point.
struct Arm {
    block: Block,
    exchange: Exchange,
}

/// What decides between two arms.
enum Test {
    Holds(Expr),
    /// The first arm has the value in `present`, and the second runs if it is null.
    Present {
        value: Expr,
        present: LocalId,
    },
}

impl Flow<'_> {
    pub(super) fn choice(
        &mut self,
        branches: &[Branch],
        otherwise: &[Step],
        span: Span,
        block: &mut Block,
        reply: Option<Span>,
    ) {
        let [first, others @ ..] = branches else { return self.steps(otherwise, block, reply) };
        let cx = self.cx;
        let test = first.condition.as_ref().and_then(|condition| cx.ok(condition.test(cx, self)));
        let test = test.unwrap_or(Expr { ty: Type::Bool, ..Expr::unknown() });
        let then = |flow: &mut Self, block: &mut Block| flow.steps(&first.steps, block, reply);
        let rest =
            |flow: &mut Self, block: &mut Block| flow.choice(others, otherwise, span, block, reply);

        if let Some(holds) = test.as_bool() {
            // The arm that is never taken is still checked, and what it sets counts as set.
            let effects = self.frame().function.effects.clone();
            let untaken = self.arm(None, |flow, block| {
                flow.exchange().is_tolerant = true;
                if holds { rest(flow, block) } else { then(flow, block) }
            });
            self.frame().function.effects = effects;
            if holds {
                then(self, block)
            } else {
                rest(self, block)
            }
            for (slot, held) in untaken.exchange.slots {
                if self.current(&slot).is_none() {
                    self.exchange().set(slot, &held.name, Expr::null());
                }
            }
            return;
        }

        let Some((value, holds_if_null)) = null_test(&test) else {
            let arms = [self.arm(None, then), self.arm(None, rest)];
            return self.join(Test::Holds(test), arms, span, block);
        };
        let hint = self.name_of(&value);
        let (present, local) = self.frame().new_local(&hint, value.ty.present().clone());
        let (when_null, when_present) =
            (Some((value.clone(), Expr::null())), Some((value.clone(), local)));
        let arms = if holds_if_null {
            let null = self.arm(when_null, then);
            [self.arm(when_present, rest), null]
        } else {
            [self.arm(when_present, then), self.arm(when_null, rest)]
        };
        self.join(Test::Present { value, present }, arms, span, block);
    }

    /// The best name for a local or an argument.
    fn name_of(&mut self, value: &Expr) -> String {
        let frame = self.frame();
        match *value.kind {
            ExprKind::Local(id) => frame.function.locals[id.0].hint.clone(),
            _ => frame
                .exchange
                .slots
                .values()
                .find(|held| held.value.as_ref() == Ok(value))
                .map_or("value".to_owned(), |held| held.name.clone()),
        }
    }

    fn arm(
        &mut self,
        narrowed: Option<(Expr, Expr)>,
        lower: impl FnOnce(&mut Self, &mut Block),
    ) -> Arm {
        let before = self.exchange().clone();
        self.exchange().narrowed.extend(narrowed);
        let mut block = Block::default();
        lower(self, &mut block);
        Arm { block, exchange: replace(self.exchange(), before) }
    }

    fn join(
        &mut self,
        test: Test,
        [mut first, mut second]: [Arm; 2],
        span: Span,
        block: &mut Block,
    ) {
        // An arm that ends the call becomes an early return, and the other goes on unindented.
        let (guard, mut onward) = match (test, first.block.diverges, second.block.diverges) {
            (Test::Present { value, present }, _, true) => (
                Statement {
                    results: vec![Some(present)],
                    action: Action::Unwrap { value, otherwise: second.block },
                },
                first,
            ),
            (Test::Holds(test), false, true) => (
                branch(Test::Holds(test.negate()), second.block, Block::default(), Vec::new()),
                first,
            ),
            (test, true, _) => (branch(test, first.block, Block::default(), Vec::new()), second),
            (test, false, false) => {
                let results = self.merge(&mut first, &mut second, span);
                return block.statements.push(branch(test, first.block, second.block, results));
            }
        };
        block.statements.push(guard);
        block.statements.append(&mut onward.block.statements);
        block.diverges = onward.block.diverges;
        *self.exchange() = onward.exchange;
    }

    /// Gives each slot in which the arms differ a new local, which each arm yields a value for.
    fn merge(&mut self, first: &mut Arm, second: &mut Arm, span: Span) -> Vec<Option<LocalId>> {
        let (left, right) = (&first.exchange.slots, &second.exchange.slots);
        let before = &self.exchange().slots;
        let changed =
            left.iter().chain(right).filter(|(slot, held)| before.get(*slot) != Some(held));
        let changed: IndexMap<Slot, String> =
            changed.map(|(slot, held)| (slot.clone(), held.name.clone())).collect();

        let mut results = Vec::new();
        let mut merged = Vec::new();
        for (slot, name) in changed {
            let values = [&mut *first, &mut *second].map(|arm| {
                let outer = replace(self.exchange(), take(&mut arm.exchange));
                let value = self.current(&slot).unwrap_or(Ok(Expr::null()));
                arm.exchange = replace(self.exchange(), outer);
                value
            });
            let value = match values {
                [Err(error), _] | [_, Err(error)] => Err(error),
                [Ok(left), Ok(right)] if left == right => Ok(left),
                [Ok(left), Ok(right)] => match left.ty.join(&right.ty) {
                    Some(ty) => {
                        first.block.yields.push(left.widen(&ty));
                        second.block.yields.push(right.widen(&ty));
                        let (id, local) = self.frame().new_local(&name, ty);
                        results.push(Some(id));
                        Ok(local)
                    }
                    None => Err(Diagnostic::error(
                        Code::InvalidJson,
                        span,
                        format!(
                            "`{name}` holds unfinished JSON that differs between these branches"
                        ),
                    )
                    .help("leave the same brackets open, and a comma or none, on every path")),
                },
            };
            merged.push((slot, Held { name, value }));
        }
        let exchange = self.exchange();
        exchange.slots.extend(merged);
        exchange.sent = first.exchange.sent.or(second.exchange.sent);
        exchange.is_broken = first.exchange.is_broken || second.exchange.is_broken;
        results
    }
}

fn branch(test: Test, then: Block, otherwise: Block, results: Vec<Option<LocalId>>) -> Statement {
    let action = match test {
        Test::Holds(test) => Action::If { test, then, otherwise },
        Test::Present { value, present } => Action::IfPresent { value, present, then, otherwise },
    };
    Statement { results, action }
}

/// The optional local or argument that `test` compares with null, and whether it holds for null.
fn null_test(test: &Expr) -> Option<(Expr, bool)> {
    match &*test.kind {
        ExprKind::Not(inner) => null_test(inner).map(|(value, holds)| (value, !holds)),
        ExprKind::IsNull(value)
            if value.ty.is_optional()
                && matches!(*value.kind, ExprKind::Local(_) | ExprKind::Argument(_)) =>
        {
            Some((value.clone(), true))
        }
        _ => None,
    }
}
