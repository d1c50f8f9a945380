"""Small scheduled modules whose buffers are easy to count."""

import re


def scheduled(body, tiles=""):
    """`a[3]` stands for an array of 3 times 64 KiB."""
    text = f"HloModule m, is_scheduled=true\nENTRY e {{\n{body}\n}}"
    text = re.sub(r"a\[(\d+)\]", lambda size: f"f32[{int(size[1]) * 16384}]{{0{tiles}}}", text)
    return re.sub(r"make(\(.*\))", r'custom-call\1, custom_call_target="make"', text)
