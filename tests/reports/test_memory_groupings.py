"""Memory by call stack and by argument."""

from tests.support.reports import built, subject_of


def with_stacks(*stacks):
    """A module with one buffer of 4 KiB for each stack. A stack is lines of a.py, outermost first."""
    frames, ends = [], []
    for lines in stacks:
        for depth, line in enumerate(lines):
            frames.append(f"{{file_location_id={line} parent_frame_id={len(frames) + 1 if depth else 1}}}")
        ends.append(len(frames))
    locations = (f"{{file_name_id={2 if n == 9 else 1} function_name_id=1 line={n}}}" for n in range(1, 10))
    return "\n".join(
        [
            "HloModule m, is_scheduled=true\n",
            'FileNames\n1 "a.py"\n2 "/lib/site-packages/flax.py"\n\nFunctionNames\n1 "f"\n\nFileLocations',
            *(f"{number} {each}" for number, each in enumerate(locations, 1)),
            "\nStackFrames",
            *(f"{number} {each}" for number, each in enumerate(frames, 1)),
            "\nENTRY e {",
            *(f"v{n} = f32[1024] iota(), iota_dimension=0, metadata={{stack_frame_id={n}}}" for n in ends),
            f"ROOT t = tuple({', '.join(f'v{n}' for n in ends)})\n}}",
        ]
    )


def tree(*stacks):
    groups = built("memory", subject_of(with_stacks(*stacks))).device.by_call_stack
    return [(group.depth, group.python.line, group.padded_bytes // 4096) for group in groups]


def test_one_helper_is_split_by_its_callers():
    assert tree([1, 2, 5], [1, 3, 5], [1, 3, 5], [1, 3, 9, 6]) == [
        (0, 1, 4),
        (1, 3, 3),
        (2, 5, 2),
        (2, 6, 1),
        (1, 2, 1),
        (2, 5, 1),
    ]


def test_the_stack_that_inlining_repeats_counts_once():
    assert tree([1, 2, 1, 2, 5], [1, 2, 5]) == [(0, 1, 2), (1, 2, 2), (2, 5, 2)]


def test_parameters_are_split_by_their_paths():
    arguments = {"state.params['w']": 4, "state.opt[0].mu['w']": 4, "state.opt[0].nu['w']": 4, "x": 1, "": 2}
    lines = [
        f'p{n} = u8[{size}] parameter({n}), metadata={{op_name="{path}"}}'
        for n, (path, size) in enumerate(arguments.items())
    ]
    text = "\n".join(["ENTRY e {", *lines, "ROOT host = u8[99]{0:S(5)} parameter(5)", "}"])
    groups = built("memory", subject_of(text)).by_parameter
    assert [(group.path, group.bytes) for group in groups] == [("state", 12), ("", 2), ("x", 1)]
    assert [(part.path, part.bytes) for part in groups[0].parts] == [("state.opt", 8), ("state.params", 4)]
