template:
  - '{"a": "x\u00e9${header.a}\"", "${header.a}": [1.5, null, {"b": ${header.n}}], "k": {{key}} }'
  - '[[], {}, "{{key}}", ${header.o}, true, false, -0, 1e3, "\\"]'
  - '{"row": ${header.row}, "rows": "${header.rows}", "j": ${header.row[j]}, "e": "${header.e}"}'
  - '{"${header.e} ${header.i}": ${header.b ? ''{"x": ${header.s}}'' : ''[]''}, "l": ${header.l ?: null}}'
  - '[${header.a}] is prose'
  - '{"constant": {"a": [1, "two", null]} }'
halves:
  - '{"a": ${header.i}|, "b": [${header.s}]}'
  - '{"a": [{"b": "x${header.a}|y${header.e}"}, 2]}'
  - '[{"a":| ${header.row}}, "z"]'
  - '{"a": 1, "b"|: {"c": ${header.n} } }'
