openapi: 3.1.0
info:
  title: Town Library
  version: "1.0"
servers:
  - url: https://library.example/v1
security:
  - staffKey: []

paths:
  /books:
    get:
      operationId: searchBooks
      summary: Search the catalogue
      tags: [books]
      parameters:
        - name: q
          in: query
          required: true
          description: Words from the title or the author's name
          schema: { type: string, minLength: 2 }
        - name: format
          in: query
          explode: false
          schema:
            type: array
            items: { type: string, enum: [print, large-print, audio] }
        - name: limit
          in: query
          schema: { type: integer, minimum: 1, maximum: 50, default: 10 }
      responses:
        "200":
          description: The books that match
          content:
            application/json: {}

  /members/{memberId}:
    parameters:
      - $ref: "#/components/parameters/memberId"
    get:
      operationId: getMember
      summary: Read a member's account, with loans and fines
      tags: [members]
      x-mcp:
        redact: [email, creditCard]
      responses:
        "200":
          description: The account
          content:
            application/json: {}
    patch:
      operationId: updateMember
      summary: Change a member's contact details
      tags: [members]
      requestBody:
        required: true
        content:
          application/merge-patch+json:
            schema:
              type: object
              properties:
                email: { type: string, format: email }
                phone:
                  type: [string, "null"]
                  description: Null removes the number
      responses:
        "204": { description: Changed }
    delete:
      operationId: closeAccount
      summary: Close a member's account
      tags: [members]
      responses:
        "204": { description: Closed }

  /loans:
    post:
      operationId: lendBook
      summary: Lend a book to a member
      tags: [loans]
      parameters:
        - { name: Idempotency-Key, in: header, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Loan" }
      responses:
        "201":
          description: The new loan
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Loan" }

  /fines/{fineId}/refund:
    post:
      operationId: refundFine
      summary: Pay back a fine
      tags: [loans]
      parameters:
        - { name: fineId, in: path, required: true, schema: { type: integer } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [reason]
              properties:
                reason: { type: string, maxLength: 200 }
      responses:
        "200":
          description: The refund
          content:
            application/json: {}

components:
  securitySchemes:
    staffKey: { type: apiKey, in: header, name: X-Staff-Key }
  parameters:
    memberId: { name: memberId, in: path, required: true, schema: { type: integer } }
  schemas:
    Loan:
      type: object
      required: [id, isbn, memberId]
      properties:
        id: { type: integer, readOnly: true }
        isbn: { type: string, pattern: "^[0-9]{13}$" }
        memberId: { type: integer }
        weeks: { type: integer, enum: [1, 3, 6] }
