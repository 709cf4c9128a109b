# Condenses the final report of `jcstress -v` to a line per test. Fails unless `expected` tests
# passed, each with samples: jcstress itself is content with a test that was skipped or has none.

/^RUN RESULTS/ { in_report = 1 }
!in_report { next }

/^\.+ \[[A-Z ]+\] / {
  test = $NF
  sub(/^[a-z.]+/, "", test)
  if (!(test in verdict)) order[++tests] = test
  verdict[test] = substr($0, index($0, "[") + 1, index($0, "]") - index($0, "[") - 1)
}

# A row of a table: the result, its samples, their share, and what was expected of it.
match($0, / [0-9,]+ +<?[0-9.]+% +(Acceptable|Forbidden|Interesting|Unknown)/) {
  split(substr($0, RSTART, RLENGTH), cells, " ")
  gsub(/,/, "", cells[1])
  samples[test] += cells[1]
  if (cells[3] != "Acceptable" && cells[1] + 0 > 0) {
    result = substr($0, 1, RSTART)
    gsub(/^ +| +$/, "", result)
    forbidden[test] = forbidden[test] "\n      forbidden: " result
  }
}

END {
  for (i = 1; i <= tests; i++) {
    test = order[i]
    if (verdict[test] == "OK" && samples[test] == 0) verdict[test] = "EMPTY"
    passed += verdict[test] == "OK"
    printf "  %-7s %10.0f samples  %s%s\n", verdict[test], samples[test], test, forbidden[test]
  }
  printf "  %d of %d tests passed\n", passed, expected
  exit !(passed > 0 && passed == expected)
}
