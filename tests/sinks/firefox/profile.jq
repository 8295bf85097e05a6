# Views of a processed profile, for `jq -L FOLDER 'include "profile"; ...'`.

def function_of($profile):
    $profile.shared as $shared
    | $shared.stringArray[$shared.funcTable.name[$shared.frameTable.func[.]]];

# The frames of a stack, from the root.
def frames_of($profile):
    $profile.shared.stackTable as $stacks
    | [recurse($stacks.prefix[.]; . != null) | $stacks.frame[.]] | reverse;

# "THREAD TIME WEIGHT STACK" for each sample.
def samples:
    . as $profile | .threads[] | .name as $thread | .samples
    | [.time, .weight, .stack] | transpose[]
    | (if .[2] then .[2] | frames_of($profile) | map(function_of($profile)) | join(";") else "-" end) as $stack
    | "\($thread) \(.[0]) \(.[1]) \($stack)";

# "THREAD NAME START END LABEL" for each marker.
def markers:
    .shared.stringArray as $strings | .threads[] | .name as $thread | .markers
    | [.name, .startTime, .endTime, .data] | transpose[]
    | "\($thread) \($strings[.[0]]) \(.[1]) \(.[2]) \(.[3].value // $strings[.[3].name])";

# In the units of our reports.
def total:
    [.threads[].samples | (if .weightType == "tracing-ms" then 1e6 else 1 end) as $scale
        | .weight[] * $scale | round] | add;
