"""Compare the output that a page of the manual shows with what its example printed."""

import re
import textwrap

NUMBER = r"(?<![\w.])-?\d+(?:,\d{3}\b)*(?:\.\d+)?(?:e[-+]?\d+)?"
TOKEN = re.compile(rf"(?P<time>[\d.]+ (?:ms|s|min)\b)|(?P<number>{NUMBER})|\w+|\S")
NOT_A_QUOTATION = re.compile(r"`[^`]*`|\]\([^)]*\)|\b(?:19|20)\d\d\b|\b(?:95|99)%")
LEFT_OUT = "..."


def value(number):
    return float(number.replace(",", ""))


def last_place(number):
    """0.01 for "1.25", and 1 for "12"."""
    digits, _, exponent = number.partition("e")
    return 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))


def agree(shown, printed, tolerance):
    if shown.lastgroup != printed.lastgroup or shown.lastgroup is None:
        return shown[0] == printed[0]
    if shown.lastgroup == "time":
        return True
    # Another processor may round the last decimal the other way.
    rounding = 1.5 * last_place(shown[0]) if "." in shown[0] else 0
    return abs(value(shown[0]) - value(printed[0])) <= max(rounding, tolerance * abs(value(shown[0]) or 1e-9))


def locate(shown, printed, tolerance):
    """The printed text behind each stretch of `shown` between its dots, or None if they differ."""
    tokens, stretches, found, position = list(TOKEN.finditer(printed)), shown.split(LEFT_OUT), [], 0
    for index, stretch in enumerate(stretches):
        wanted = list(TOKEN.finditer(stretch))
        last_start = len(tokens) - len(wanted)
        for start in range(position, last_start + 1):
            is_placed = (index > 0 or start == 0) and (index < len(stretches) - 1 or start == last_start)
            if is_placed and all(agree(each, tokens[start + i], tolerance) for i, each in enumerate(wanted)):
                position = start + len(wanted)
                found.append(printed[tokens[start].start() : tokens[position - 1].end()] if wanted else "")
                break
        else:
            return None
    return found


def matches(shown, printed, tolerance=0.01):
    return locate(shown, printed, tolerance) is not None


def rewritten(shown, printed):
    """`shown` with the printed numbers, keeping its dots; all that was printed, if the words differ too."""
    found = locate(shown, printed, 0.01) or locate(shown, printed, float("inf"))
    if found and shown.strip():
        stretches = zip(shown.split(LEFT_OUT), found, strict=True)
        printed = LEFT_OUT.join(old.replace(old.strip(), new, 1) for old, new in stretches)
    return "".join(f"{wrapped(line.rstrip())}\n" for line in printed.strip("\n").splitlines())


def wrapped(line):
    is_table_row = "  " in line.strip()
    return line if is_table_row else textwrap.fill(line, 90, break_on_hyphens=False, break_long_words=False)


def unsupported(prose, evidence):
    """The numbers in `prose` that no number in `evidence` rounds to."""
    known = [abs(value(number)) for number in re.findall(NUMBER, evidence)]
    return [
        number + percent
        for number, percent in re.findall(rf"({NUMBER})(%?)", NOT_A_QUOTATION.sub("", prose))
        if not any(
            abs(each * scale - abs(value(number))) <= 0.501 * last_place(number)
            for each in known
            for scale in ((1, 100) if percent else (1,))
        )
    ]
