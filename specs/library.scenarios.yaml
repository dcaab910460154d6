# `cargo test` in the generated crate plays these against a mock of the library's API.

environment:
  LIBRARY_STAFF_KEY: scenario-staff-key

scenarios:
  - request: Is there an audio or large-print edition of Middlemarch?
    stubs:
      - request: GET /books
        query: {q: Middlemarch, format: "audio,large-print"}
        headers: {X-Staff-Key: scenario-staff-key}
        reply:
          body: [{isbn: "9780141439549", title: Middlemarch, format: audio, shelf: A4}]
    steps:
      - call: searchBooks
        with: {q: Middlemarch, format: [audio, large-print], replyFields: [title, format]}
        result: [{title: Middlemarch, format: audio}]
        omits: shelf

  - request: Lend it to member 12 for three weeks. Did that go through?
    stubs:
      - request: POST /loans
        body: {isbn: "9780141439549", memberId: 12, weeks: 3}
        times: 1
        reply: {status: 201, body: {id: 501}}
    steps:
      - call: lendBook
        with: {isbn: "9780141439549", memberId: 12, weeks: 3}
        result: {id: 501}
      # The same call again gets the first result, and no second loan is made.
      - call: lendBook
        with: {isbn: "9780141439549", memberId: 12, weeks: 3}
        result: {id: 501}

  - request: Lend it for a year.
    steps:
      - call: lendBook
        with: {isbn: "9780141439549", memberId: 12, weeks: 52}
        refused: weeks

  - request: Show member 12, and take their phone number off the account.
    stubs:
      - request: GET /members/12
        reply:
          body: {id: 12, email: reader@example.com}
      - request: PATCH /members/12
        body: {phone: null}
        reply: {status: 204}
    steps:
      - call: getMember
        with: {memberId: 12}
        result: {email: "[REDACTED:email]"}
      - call: updateMember
        with: {memberId: 12, phone: null}

  - request: Refund fine 88, it was paid twice.
    stubs:
      - request: POST /fines/88/refund
        body: {reason: Paid twice}
        times: 1
        reply:
          body: {refunded: 2.5}
    steps:
      - call: refundFine
        with: {fineId: 88, reason: Paid twice}
        answer: accept
        result: {refunded: 2.5}
