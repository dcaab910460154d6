# Names and prose that Rust would not take as they are.

- from:
    uri: ai-tool:type
    parameters:
      title: Ends a comment */ and "quotes" {braces}
      description: |
        Says "#hi"# with {braces}, {0}, a \ and */.

        ```rust
        panic!("not a test");
        ```
      parameter.self.description: |
        - a list
          ```
          fn fenced() {}
          ```
      parameter.type.enum: [self, Self, a-b, a_b, "1", é, 名, '6"{}', ALL]
      parameter.Result.enum: [Ok, None]
      parameter.a-b: string
      parameter.a_b: string
      parameter.größe: string
      parameter.名前: string
      parameter.call: string
      parameter.2fa: string
    steps:
      - setHeader: {name: fn, simple: "${header.a-b}+${header.a_b}"}
      - setHeader: {name: args, simple: "${header.größe}+${header.名前}"}
      - setHeader: {name: text, simple: "${header.call}+${header.2fa}"}
      - to: direct:self
      - to: direct:serde_json
      - setBody: {simple: "${header.Fn} ${header.x-y} ${header.x_y} ${header.text} ${header.type} ${header.Result == 'None'}"}
#> type {"self": "s", "type": "6\"{}", "Result": "None", "a-b": "1", "a_b": "2", "größe": "3", "名前": "4", "call": "5", "2fa": "6"} => 1+2 s! 3+4! 5+6 6"{} true

- route:
    description: "Closes */ a comment, and opens ``` a fence"
    from:
      uri: direct:self
      steps:
        - setHeader: {name: x-y, simple: "${header.self}!"}
        - setHeader: {name: x_y, simple: "${header.args}!"}

- from:
    uri: direct:serde_json
    steps:
      - to: direct:größe
- from:
    uri: direct:größe
    steps:
      - log: {message: "{} {0} ${header.type}", loggingLevel: DEBUG}

- from:
    uri: ai-tool:Result
    steps:
      - to: sql:select * from "Result"?outputType=SelectOne
      - setBody: {simple: '[${body}, "${body[type]} ${body[self]} ${body[a-b]} ${body[a_b]} ${body[größe]} ${body[名前]}"]'}
#> Result {} => [{"type":"t","self":"s","a-b":"dash","a_b":"line","größe":"L","名前":"n"},"t s dash line L n"]

- from: {uri: "ai-tool:a-b", steps: [{setBody: {constant: dash}}]}
- from: {uri: "ai-tool:a_b", steps: [{setBody: {constant: line}}]}
- from: {uri: "ai-tool:tools", steps: [{setBody: {constant: "blank_line!();"}}]}
- from: {uri: "ai-tool:mod", steps: [{setBody: {constant: 'r#"raw"#'}}]}
#> a-b {} => dash
#> a_b {} => line
#> tools {} => blank_line!();
#> mod {} => r#"raw"#
