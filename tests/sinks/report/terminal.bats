# The report as people read it: hot paths, short names and source lines.
load ../../support/common
# bats file_tags=quick
load ../../support/totals

LONG_NAME='void app::detail::Scheduler<app::Job<int>, app::pick(int)::{lambda()#1}>::dispatch<int>(int&&)'

make_long() {
    printf '%s\n' "main;$LONG_NAME 6" "main;${LONG_NAME//int/long} 3" | folded-tokenize -o long.tps
}

hot_paths() {
    profile-report "$@" | sed -n '/^Hot paths/,/^$/p'
}

@test "hot paths fold the frames that only pass weight on, and drop what is cold" {
    make_profile deep --event cycles <<'EOF'
a start;b;c;d;main;parse;lex 600
b start;b;c;d;main;parse;lex 100
a start;b;c;d;main;emit;e;f;g;write 200
a start;b;c;d;main;emit;e;f 97
a start;b;c;d;main;cold 3
EOF
    assert_equal "$(hot_paths deep.tps)" "\
Hot paths by cycles (0.5% or more)
  total      %  self  function
  1,000  100.0        start
                      … 3 frames
  1,000  100.0        main
    700   70.0        ├ parse
    700   70.0   700  │ lex
    297   29.7        └ emit
    297   29.7          e
    297   29.7    97    f
    200   20.0          g
    200   20.0   200    write"
    [[ $(hot_paths --top 0 deep.tps) != *frames* ]]
    [[ $(profile-report deep.tps | sed '/^Hot paths/,$d') != *start* ]]
}

@test "hot paths show a frame whose weight goes to many cold callees" {
    { echo 'start;a;b;spread;c;d;leaf 600' && seq -f 'start;a;b;spread;cold%g 1' 400; } >spread.folded
    tracepipe spread.folded -o spread.tps
    assert_equal "$(hot_paths spread.tps | awk 'NR > 2 { print $NF }' | xargs)" \
        "start frames spread frames leaf"
}

@test "the tree keeps to a screen however bushy or deep the profile is" {
    awk 'BEGIN { srand(1); for (i = 0; i < 3000; i++) { stack = "main"
        for (depth = 0; depth < 9; depth++) stack = stack ";f" int(rand() * rand() * 4)
        print stack, 1 } }' | folded-tokenize -o bushy.tps
    local rows
    rows=$(hot_paths bushy.tps | wc -l)
    ((rows > 10 && rows <= 33))
    { seq -s ';' 100000 | tr -d '\n' && echo ' 1'; } | folded-tokenize -o deep.tps
    assert_contains "$(hot_paths deep.tps)" "… 99998 frames"
}

@test "text has short names, and CSV, JSON and --exact-names have whole ones" {
    make_long
    run profile-report long.tps
    assert_contains "$output" "  app::detail::Scheduler::dispatch"
    [[ $output != *pick* ]]
    for option in --exact-names --format=csv --format=json; do
        assert_contains "$(COLUMNS=40 profile-report $option long.tps)" "$LONG_NAME"
    done
}

@test "rows end at the terminal's width, and keep the function" {
    make_long
    make_app
    need stty
    script -qec 'stty cols 48 && env -u COLUMNS tracepipe long.tps' /dev/null | tr -d '\r' >shown
    assert_equal "$(grep -E '^ .{48}' shown)" ""
    assert_contains "$(<shown)" " Scheduler::dispatch"

    # The other weights give way to the name.
    assert_contains "$(COLUMNS=66 profile-report app.tps)" $'%  calls  function\n'
    assert_contains "$(COLUMNS=100 profile-report app.tps)" "self CPU time  calls  function"
}

@test "--short-names sums the functions that are then alike, in other sinks" {
    make_long
    assert_equal "$(tracepipe long.tps --short-names --format folded)" \
        "main;app::detail::Scheduler::dispatch 9"
    tracepipe long.tps --short-names -o short.pb.gz -o short.svg -o short.csv
    assert_equal "$(tracepipe short.pb.gz --format folded)" "main;app::detail::Scheduler::dispatch 9"
    run -1 grep pick short.svg short.csv
    echo "{\"kind\":\"sample\",\"ts\":1,\"tid\":1,\"stack\":[\"$LONG_NAME\"]}" >timed.jsonl
    tracepipe timed.jsonl --short-names -o short.pftrace
    assert_equal "$(tracepipe short.pftrace --root none --format folded)" \
        "app::detail::Scheduler::dispatch 1"
}

make_source() {
    mkdir -p checkout/src
    { printf '\xef\xbb\xbf' && seq -f $'\tline %g\e\r' 60; } >checkout/src/work.c
    make_profile work --event cycles <<'EOF'
main work|native|/bin/app|/build/src/work.c|2 50
main work|native|/bin/app|/build/src/work.c|4;leaf 30
main work|native|/bin/app|/build/src/work.c|4;work|native|/bin/app|/build/src/work.c|59 20
EOF
}

@test "--source puts each line's weight in the margin" {
    make_source
    assert_equal "$(profile-report --source '^work$' --source-dir checkout work.tps | sed -n 's/ *$//; 6,$p')" "\
Source of work in /build/src/work.c
  It has 70 self and 100 total cycles.
  self     %  total     %  line
                              1      line 1
    50  50.0     50  50.0     2      line 2
                              3      line 3
                 50  50.0     4      line 4
                              5      line 5
                              6      line 6
                              7      line 7
                              …
                             56      line 56
                             57      line 57
                             58      line 58
    20  20.0     20  20.0    59      line 59
                             60      line 60"
}

@test "--source keeps the weights where the file is missing or is another one" {
    make_source
    run profile-report --source work work.tps
    assert_contains "$output" "cannot be read"
    assert_contains "$output" "20  20.0     20  20.0    59"
    seq -f 'other %g' 10 >checkout/src/work.c
    run profile-report --source work --source-dir checkout work.tps
    assert_contains "$output" "too short"
    [[ $output != *other* ]]
    assert_contains "$(profile-report --source leaf work.tps)" "Its lines are unknown."
    fails_with 2 "give --by line" profile-report --source work --format csv work.tps
}

@test "--by line and --source look up the lines of native code" {
    printf 'int spin(int n)\n{\n    return n + 1;\n}\n' >spin.c
    gcc -g -O1 -shared -fPIC spin.c -o spin.so
    record-load >spin.tps <<EOF
{"kind":"mapping","id":1,"name":"$PWD/spin.so"}
{"kind":"frame","id":1,"mapping":1,"rel_pc":"0x$(nm spin.so | awk '$3 == "spin" { print $1 }')"}
{"kind":"callsite","id":1,"frame":1}
{"kind":"sample","callsite":1}
EOF
    assert_contains "$(tracepipe spin.tps --by line)" "spin.c:3"
    assert_contains "$(tracepipe spin.tps --source spin)" "100.0     3      return n + 1;"
    [[ $(tracepipe -n spin.tps --by binary) != *--lines* ]]
    assert_contains "$(profile-report --by line spin.tps)" "frame-symbolize --lines"
}
