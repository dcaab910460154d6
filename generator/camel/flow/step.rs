//! Lowers a list of steps.

use super::Flow;
use super::exchange::{Entry, Frame, IS_ERROR};
use crate::camel::route::{Step, StepKind, Target};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::ir::{Action, Block, Effects, Expr, ExprKind, Function, Statement, Type};
use crate::shared::tags::glob;
use crate::simple::{self, Expression, Scope, Slot, Store};
use crate::source::{Span, Spanned};

/// Hints that say nothing, and give way to the name of a header that takes the value.
const VAGUE_HINTS: [&str; 4] = ["body", "row", "rows", "value"];

impl<'a> Flow<'a> {
    /// The handler that runs `steps`.
    pub fn handler(&mut self, entry: Entry, steps: &[Step]) -> Function {
        self.frames.push(Frame::of_entry(entry));
        let mut body = Block::default();
        self.steps(steps, &mut body, Some(entry.home));
        let function = std::mem::take(&mut self.frame().function);
        self.frames.pop();
        Function { body, ..function }
    }

    /// A handler that only calls `direct:NAME`.
    pub fn caller_of(&mut self, entry: Entry, name: Spanned) -> Function {
        self.handler(entry, &[Step { span: name.span, kind: StepKind::Call(name) }])
    }

    /// A condition over a call's arguments and caller.
    pub fn predicate(&mut self, entry: Entry, expression: &Expression) -> Result<Expr> {
        self.frames.push(Frame::of_entry(entry));
        let test = expression.test(self.cx, self);
        self.frames.pop();
        test
    }

    /// With `reply`, the place to blame for a bad result, the call ends after these steps.
    pub(super) fn steps(&mut self, steps: &[Step], block: &mut Block, mut reply: Option<Span>) {
        for (index, step) in steps.iter().enumerate() {
            if block.diverges {
                if matches!(steps[index - 1].kind, StepKind::Stop | StepKind::Throw(_)) {
                    self.cx.report(
                        Diagnostic::warning(
                            Code::UnreachableStep,
                            step.span,
                            "this step never runs",
                        )
                        .related(steps[index - 1].span, "the call ends here")
                        .help("remove it"),
                    );
                }
                break;
            }
            reply = reply.map(|_| step.span);
            if let Err(error) = self.step(step, block, reply.filter(|_| index + 1 == steps.len())) {
                self.cx.report(error);
                self.break_exchange();
            }
        }
        self.reply(block, reply);
    }

    pub(super) fn reply(&mut self, block: &mut Block, blame: Option<Span>) {
        let Some(span) = blame.filter(|_| !block.diverges) else { return };
        let body = self.body(span).and_then(|body| simple::finished(body, span));
        let is_error = self
            .current(&Store::Header.slot(IS_ERROR))
            .and_then(Result::ok)
            .map_or(Expr::bool(false), simple::truth);
        end(
            block,
            Action::Reply { body: self.cx.ok(body).unwrap_or_else(Expr::unknown), is_error },
        );
    }

    pub(super) fn break_exchange(&mut self) {
        self.exchange().is_broken = true;
        self.exchange().set(Slot::Body, "body", Expr::unknown());
    }

    fn step(&mut self, step: &Step, block: &mut Block, reply: Option<Span>) -> Result<()> {
        let (cx, span) = (self.cx, step.span);
        match &step.kind {
            StepKind::Call(name) => self.call(name, block)?,
            StepKind::Sql(sql) => self.query(sql, span, block)?,
            StepKind::Choice { branches, otherwise } => {
                self.choice(branches, otherwise, span, block, reply)
            }
            StepKind::Set(target, expression) => {
                let value =
                    expression.as_ref().and_then(|expression| cx.ok(expression.stored(cx, self)));
                self.set(target, value.unwrap_or_else(Expr::unknown), block)?;
            }
            StepKind::Remove { store, pattern, except } => self.remove(*store, pattern, except),
            StepKind::Marshal => {
                let json = simple::to_json(self.whole_body(span)?);
                self.set(&Target::Body, json, block)?;
            }
            StepKind::Unmarshal => {
                let parsed =
                    Expr::try_apply("parse_json", Type::Dynamic, vec![self.whole_body(span)?]);
                self.set(&Target::Body, parsed, block)?;
            }
            StepKind::Log { level, message } => {
                let message = simple::concat(vec![message.value(cx, self)?]);
                block.statements.push(Statement {
                    results: Vec::new(),
                    action: Action::Log { level, message },
                });
            }
            StepKind::Elicit => self.elicit(span, block)?,
            StepKind::Approve | StepKind::Deny => {
                self.decide(matches!(step.kind, StepKind::Deny), span, block)?
            }
            StepKind::Throw(message) => {
                end(block, Action::Fail(simple::concat(vec![message.value(cx, self)?])))
            }
            StepKind::Stop => self.reply(block, Some(span)),
            StepKind::Broken => self.break_exchange(),
        }
        Ok(())
    }

    fn whole_body(&mut self, span: Span) -> Result<Expr> {
        simple::finished(self.body(span)?, span)
    }

    pub(super) fn set(
        &mut self,
        target: &Target,
        mut value: Expr,
        block: &mut Block,
    ) -> Result<()> {
        let Target::Named(store, name) = target else {
            let value = self.bind(block, "body", value);
            self.exchange().set(Slot::Body, "body", value);
            return Ok(());
        };
        if *store == Store::Header && name.eq_ignore_ascii_case(IS_ERROR) {
            value = simple::truth(simple::finished(value, name.span)?);
        } else if *store == Store::Header {
            check_header_name(name, name.span)?;
        }
        let value = self.bind(block, name, value);
        if let ExprKind::Local(id) = *value.kind {
            let hint = &mut self.frame().function.locals[id.0].hint;
            if VAGUE_HINTS.contains(&hint.as_str()) {
                hint.clone_from(name);
            }
        }
        self.exchange().set(store.slot(name), name, value);
        Ok(())
    }

    fn remove(&mut self, store: Store, pattern: &str, except: &[String]) {
        let matches =
            |pattern: &str, name: &str| glob(&pattern.to_lowercase(), &name.to_lowercase());
        let names =
            if pattern.contains('*') { self.names(store) } else { vec![pattern.to_owned()] };
        self.frame().sees_every_name |= pattern.contains('*');
        for name in names.iter().filter(|name| {
            matches(pattern, name) && !except.iter().any(|spared| matches(spared, name))
        }) {
            let cleared =
                if name.eq_ignore_ascii_case(IS_ERROR) { Expr::bool(false) } else { Expr::null() };
            self.exchange().set(store.slot(name), name, cleared);
        }
    }

    fn elicit(&mut self, span: Span, block: &mut Block) -> Result<()> {
        const SCHEMA: &str = "CamelAiToolElicitSchema";
        self.record(&Effects { asks: Some(span), ..Effects::default() })?;
        let message = simple::concat(vec![self.whole_body(span)?]);
        let schema = match self.current(&Store::Header.slot(SCHEMA)) {
            Some(schema) => simple::finished(schema?, span)?,
            None => Expr::text(r#"{"type":"object","properties":{}}"#),
        };
        if schema
            .as_text()
            .is_some_and(|text| serde_json::from_str::<serde_json::Value>(text).is_err())
        {
            return Err(Diagnostic::error(
                Code::InvalidJson,
                span,
                format!("`{SCHEMA}` does not hold JSON here"),
            )
            .help(
                r#"write it as in {"type": "object", "properties": {"size": {"type": "string"}}}"#,
            ));
        }
        let schema = if schema.ty == Type::Json { schema } else { simple::concat(vec![schema]) };
        let (message, schema) =
            (self.bind(block, "question", message), self.bind(block, "schema", schema));
        let (action_id, action) = self.frame().new_local("action", Type::Text);
        let (answer_id, answer) = self.frame().new_local("answer", Type::Dynamic);
        block.statements.push(Statement {
            results: vec![Some(action_id), Some(answer_id)],
            action: Action::Elicit { message, schema },
        });
        self.exchange().set_header("CamelAiToolElicitAction", action);
        self.set(&Target::Body, answer, block)
    }

    fn decide(&mut self, denies: bool, span: Span, block: &mut Block) -> Result<()> {
        let mut header = |name: &str| {
            self.read(Store::Header, span.wrap(name), false)
                .and_then(|value| simple::finished(value, span))
        };
        let handle = header("CamelAiToolApprovalHandle")?;
        let (named, caller) = (header("CamelAiToolApprovedBy")?, header("CamelAiToolPrincipal")?);
        let by = simple::or_else(named, caller);
        let reason = denies.then(|| self.whole_body(span)).transpose()?;
        let mut text = |hint, value| self.bind(block, hint, simple::concat(vec![value]));
        let action = Action::Decide {
            handle: text("handle", handle),
            by: text("by", by),
            reason: reason.map(|reason| text("reason", reason)),
        };
        self.record(&Effects { sends: Some(span), ..Effects::default() })?;
        let (id, decision) = self.frame().new_local("decision", Type::Text);
        block.statements.push(Statement { results: vec![Some(id)], action });
        self.set(&Target::Body, decision, block)
    }

    /// Adds a step's effects to its route's, unless they cannot go together.
    pub(super) fn record(&mut self, step: &Effects) -> Result<()> {
        let Frame { function, exchange, .. } = self.frame();
        let own = &mut function.effects;
        if let Some((question, sent)) = step.asks.zip(exchange.sent) {
            return Err(Diagnostic::error(
                Code::QuestionAfterSend,
                question,
                "this question comes after a step that cannot be undone",
            )
            .related(sent, "this would run again once the user has answered")
            .help("ask first"));
        }
        if let Some(((first, first_span), (second, span))) =
            own.writes.as_ref().zip(step.writes.as_ref()).filter(|(own, step)| own.0 != step.0)
        {
            return Err(Diagnostic::error(
                Code::TwoWrittenSources,
                *span,
                format!("this call would write to both `{first}` and `{second}`"),
            )
            .related(*first_span, format!("this writes to `{first}`"))
            .help("a call is one transaction on one data source; split it into two tools"));
        }
        own.reaches.extend(step.reaches.iter().cloned());
        own.writes = own.writes.take().or(step.writes.clone());
        own.sends = own.sends.or(step.sends);
        own.asks = own.asks.or(step.asks);
        own.destroys |= step.destroys;
        exchange.sent = exchange.sent.or(step.sends);
        Ok(())
    }
}

fn end(block: &mut Block, action: Action) {
    block.statements.push(Statement { results: Vec::new(), action });
    block.diverges = true;
}

/// A control header that is misspelt, or not supported, would be ignored in silence.
fn check_header_name(name: &str, span: Span) -> Result<()> {
    const SETTABLE: [&str; 5] = [
        IS_ERROR,
        "CamelAiToolElicitSchema",
        "CamelAiToolElicitAction",
        "CamelAiToolApprovalHandle",
        "CamelAiToolApprovedBy",
    ];
    let lower = name.to_lowercase();
    if lower == "camelsqlquery" {
        return Err(Diagnostic::error(
            Code::UnsafeSql,
            span,
            "SQL cannot be taken from the message",
        )
        .help("write the statement in the `sql:` step, and bind its values with `:#name`"));
    }
    if lower == "camelsqlretrievegeneratedkeys" {
        return Err(Diagnostic::error(
            Code::Unsupported,
            span,
            format!("`{name}` is not supported"),
        )
        .help("end the statement with `returning id`"));
    }
    if lower.starts_with("camelai")
        && !SETTABLE.iter().any(|known| known.eq_ignore_ascii_case(name))
    {
        return Err(Diagnostic::error(
            Code::Unsupported,
            span,
            format!("a route cannot set `{name}`"),
        )
        .suggest(name, SETTABLE));
    }
    Ok(())
}
