use std::thread;

use super::*;

const ADD: &str = "insert into notes (body) values ('more')";

#[test]
fn a_call_that_may_not_write_cannot() {
    let notes = Notes::new(&[]);
    for sql in [ADD, "drop table notes", "create temp table scratch (a)"] {
        assert!(failed(NOTES.execute(&mut notes.reader(LONG), sql, &[])).contains("readonly"));
    }
    assert_eq!(notes.count(), 2);
}

#[test]
fn only_a_commit_keeps_a_write() {
    let notes = Notes::new(&[]);
    NOTES.execute(&mut notes.writer(LONG), ADD, &[]).unwrap();
    assert_eq!(notes.count(), 2);
    let mut call = notes.writer(LONG);
    NOTES.execute(&mut call, ADD, &[]).unwrap();
    assert_eq!(notes.count(), 2);
    commit(call).unwrap();
    assert_eq!(notes.count(), 3);
}

#[test]
fn a_reader_keeps_its_snapshot_across_a_change_of_thread() {
    const SLOW_COUNT: &str =
        "with recursive n(i) as (select 1 union all select i + 1 from n limit 100000)
                              select (select count(*) from notes) from n order by i desc limit 1";
    let notes = Notes::new(&[]);
    let call = &mut notes.reader(LONG);
    assert_eq!(NOTES.value(call, COUNT, &[]).unwrap(), Some(2_i64));
    notes.outsider().execute(ADD, []).unwrap();
    assert_eq!(NOTES.value(call, SLOW_COUNT, &[]).unwrap(), Some(2_i64));
    assert_eq!(NOTES.value(call, COUNT, &[]).unwrap(), Some(2_i64));
    assert_eq!(notes.count(), 3);
}

/// The only worker takes a query that cannot end until another task has run.
#[test]
fn a_read_that_must_wait_leaves_the_worker_to_others() {
    let notes = Arc::new(Notes::new(&[]));
    let outsider = notes.outsider();
    outsider.pragma_update(None, "journal_mode", "delete").unwrap();
    notes.count();
    outsider.execute_batch("begin exclusive").unwrap();
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).build().unwrap();
    let reading = runtime.spawn(async move {
        tokio::spawn(async move { drop(outsider) });
        notes.count()
    });
    assert_eq!(runtime.block_on(reading).unwrap(), 2);
}

#[test]
fn a_slow_read_leaves_the_worker_to_others() {
    let notes = Arc::new(Notes::new(&[]));
    notes.count();
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).build().unwrap();
    // Were the worker held, the other task could run only after the deadline, however long that is.
    let others_ran_within = |timeout| {
        let mut call = notes.reader(timeout);
        let reading = runtime.spawn(async move {
            let other = tokio::spawn(async {});
            assert!(matches!(NOTES.value::<i64>(&mut call, ENDLESS, &[]), Err(Error::TimedOut)));
            other.is_finished()
        });
        runtime.block_on(reading).unwrap()
    };
    assert!([1, 10, 100].into_iter().any(|factor| others_ran_within(SHORT * factor)));
}

#[test]
fn an_interrupted_write_leaves_nothing_and_lets_nothing_follow() {
    const ENDLESS_WRITE: &str = "with recursive n(i) as (select 1 union all select i + 1 from n)
                                 insert into notes (body) select count(*) from n";
    let notes = Notes::new(&[]);
    let mut call = notes.writer(SHORT);
    NOTES.execute(&mut call, ADD, &[]).unwrap();
    assert!(matches!(NOTES.execute(&mut call, ENDLESS_WRITE, &[]), Err(Error::TimedOut)));
    assert!(unavailable(NOTES.execute(&mut call, ADD, &[])).contains("undid"));
    drop(call);
    assert_eq!(notes.count(), 2);
    NOTES.execute(&mut notes.writer(LONG), ADD, &[]).unwrap();
}

#[test]
fn writers_take_turns_and_none_loses_an_update() {
    let notes = Notes::new(&[]);
    thread::scope(|scope| {
        for _ in 0..32 {
            scope.spawn(|| {
                let mut call = notes.writer(LONG);
                let last: Option<i64> = NOTES.value(&mut call, COUNT, &[]).unwrap();
                NOTES
                    .execute(&mut call, "insert into notes (id) values (?1 + 1)", &[&last])
                    .unwrap();
                commit(call).unwrap();
            });
        }
    });
    assert_eq!(notes.count(), 34);
}

#[test]
fn waits_end_at_the_deadline_and_lose_no_connection() {
    let notes = Notes::new(&[("cameleer.datasource.notes.pool-size", "1")]);
    for begin in [Notes::reader, Notes::writer] {
        let mut holder = begin(&notes, LONG);
        NOTES.execute(&mut holder, COUNT, &[]).unwrap();
        assert!(unavailable(NOTES.execute(&mut begin(&notes, SHORT), COUNT, &[])).contains("busy"));
        drop(holder);
        NOTES.execute(&mut begin(&notes, LONG), COUNT, &[]).unwrap();
    }
    let outsider = notes.outsider();
    outsider.execute_batch("begin immediate").unwrap();
    assert!(unavailable(NOTES.execute(&mut notes.writer(SHORT), ADD, &[])).contains("locked"));
    assert_eq!(notes.count(), 2);
    drop(outsider);
    NOTES.execute(&mut notes.writer(LONG), ADD, &[]).unwrap();
}

#[test]
fn a_full_database_is_a_clear_error() {
    let notes = Notes::new(&[]);
    let call = &mut notes.writer(LONG);
    NOTES.execute(call, "pragma max_page_count = 8", &[]).unwrap();
    let large = NOTES.execute(call, "insert into notes (body) values (zeroblob(100000))", &[]);
    assert_eq!(unavailable(large), "The database notes cannot be written: its disk is full.");
}

#[test]
fn a_commit_that_a_foreign_key_stops_is_known_to_have_kept_nothing() {
    let notes = Notes::new(&[]);
    let mut call = notes.writer(LONG);
    NOTES.execute(&mut call, ADD, &[]).unwrap();
    NOTES.execute(&mut call, "insert into links values (99)", &[]).unwrap();
    assert!(unavailable(commit(call)).contains("foreign key"));
    assert_eq!(NOTES.value(&mut notes.writer(LONG), COUNT, &[]).unwrap(), Some(2_i64));
}

#[test]
fn a_call_goes_on_after_an_error_only_while_its_transaction_stands() {
    let notes = Notes::new(&[]);
    let after = |clash| {
        let mut call = notes.writer(LONG);
        NOTES.execute(&mut call, ADD, &[]).unwrap();
        assert!(failed(NOTES.execute(&mut call, clash, &[])).contains("UNIQUE"));
        (NOTES.execute(&mut call, ADD, &[]), commit(call))
    };
    let (next, committed) = after("insert or rollback into notes (id) values (1)");
    assert!(unavailable(next).contains("undid") && unavailable(committed).contains("undid"));
    assert_eq!(notes.count(), 2);
    assert!(matches!(after("insert into notes (id) values (1)"), (Ok(1), Ok(()))));
    assert_eq!(notes.count(), 4);
}
