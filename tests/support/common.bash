# Every bats file starts by loading this. Each test runs in an empty folder of its own, with the
# tools on PATH. A file that needs more defines setup() and calls common_setup first.

# bats sets these in `run`.
status='' stderr=''

bats_require_minimum_version 1.5.0

ROOT=$(realpath "${BASH_SOURCE[0]%/*}/../..")
BUILD=${TRACEPIPE_BUILD:-$ROOT/build}
PATH=$BUILD/bin:$BUILD/tests/programs:$PATH
export ROOT BUILD PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$ROOT/tests LC_ALL=C.UTF-8

# A quick file must pass with only the build's packages and bats. To keep that true on a machine that
# has more, its PATH holds just the commands below, and its Python sees just the standard library.
python_options=()
if grep -qx '# bats file_tags=quick' "$BATS_TEST_FILENAME"; then
    export FULL_PATH=${FULL_PATH:-$PATH}
    if [[ ! -d $BATS_RUN_TMPDIR/basic ]]; then
        mkdir "$BATS_RUN_TMPDIR/basic"
        type -P bash sh env cat cp mv rm ln ls mkdir rmdir mkfifo mktemp touch chmod stat truncate dd \
            head tail cut tr sort uniq wc seq tee paste comm tac od yes true false printf echo test \
            date sleep timeout basename dirname realpath readlink install nproc uname id sha256sum \
            awk sed grep diff cmp find xargs gzip gunzip zcat tar iconv script flock setsid \
            make gcc cc as ld nm objcopy objdump readelf strip |
            xargs ln -s -t "$BATS_RUN_TMPDIR/basic"
    fi
    PATH=$BUILD/bin:$BUILD/tests/programs:$BATS_LIBEXEC:$BATS_RUN_TMPDIR/basic
    python_options=(-S)
fi

# need COMMAND...: lets one test of a quick file use more commands, or skips it if one is missing.
need() {
    local name path folder=$BATS_TEST_TMPDIR.commands
    mkdir -p "$folder"
    for name; do
        path=$(PATH=${FULL_PATH:-$PATH} type -P "$name") || skip "$name is not installed"
        ln -sf "$path" "$folder"
    done
    PATH=$PATH:$folder
}

# The same, for Python's msgpack module.
need_msgpack() {
    python_options=()
    python -c 'import msgpack' || skip "python3-msgpack is not installed"
}

common_setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
}

setup() {
    common_setup
}

# Debian's interpreter, which sees Debian's python3-* packages whatever else is on PATH.
python() {
    /usr/bin/python3 "${python_options[@]}" "$@"
}

# Sets CORPUS, or skips the test.
need_corpus() {
    [[ -d ${TRACEPIPE_CORPUS:-} ]] || skip "TRACEPIPE_CORPUS is not set"
    export CORPUS=$TRACEPIPE_CORPUS
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] && return
    diff -u --label expected --label actual <(echo "$2") <(echo "$1") | head -n 40
    return 1
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] && return
    printf 'expected to find: %s\nin: %s\n' "$2" "${1:0:2000}"
    return 1
}

# assert_one_line TEXT PART: TEXT is a single line, and holds PART.
assert_one_line() {
    assert_contains "$1" "$2"
    [[ $1 != *$'\n'* ]] && return
    printf 'expected one line, got:\n%s\n' "$1"
    return 1
}

# fails_with STATUS PART COMMAND...: it exits with STATUS and one line on stderr that holds PART.
fails_with() {
    local expected=$1 part=$2
    shift 2
    run --separate-stderr "$@"
    assert_one_line "$stderr" "$part"
    assert_equal "$status" "$expected"
}

# Prints the sum of the weights of the folded stacks on stdin.
total_weight() {
    awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

# Sets CORPUS, and PROGRAMS to the folder with the binaries of its ETM recordings; or skips the test.
need_programs() {
    need_corpus
    [[ -d ${TRACEPIPE_PROGRAMS:-} ]] || skip "TRACEPIPE_PROGRAMS is not set"
    export PROGRAMS=$TRACEPIPE_PROGRAMS
}
