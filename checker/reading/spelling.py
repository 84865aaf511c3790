"""Bring every spelling of arithmetic to plain ASCII. Each kind takes one linear pass."""

import html
import re
import unicodedata

_SIGNS = {
    "*": "×✕✖⨯⋅·∙∗⁎＊",
    "/": "÷∕⁄➗",
    "-": "−–—‐‑‒―➖",
    "+": "➕",
    "=": "≈≃≅→⇒⟹⟶🟰",
    '"': "“”",
    "": "\u200b\u200c\u200d\u2060\ufe0f\u20e3\ufeff",
}
_UNICODE = {ord(sign): plain for plain, signs in _SIGNS.items() for sign in signs}
# Unicode's own folding would turn 5² into 52, and ½ into the numbers 1 and 2.
_UNICODE |= {ord(sign): f"^{digit}" for digit, sign in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
_UNICODE |= {ord(sign): "¤" for sign in "¼½¾⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞π"}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")

_JSON_KEY = re.compile(r'"\s{0,9}:')
_JSON_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*+)("\s{0,9}:|"?)')
_JSON_ESCAPE = re.compile(r'\\(u[0-9a-fA-F]{4}|[\\"/]|n(?!eq)|[tr](?![a-z]))')
_JSON_ESCAPES = {"n": "\n", "t": " ", "r": ""}

_TAG = re.compile(r"<(/?)([a-zA-Z_]{1,20})(?: [^<>\n]{0,80})?/?>")
_TAGS = {"answer": "\nAnswer: ", "final_answer": "\nAnswer: ", "solution": "\nAnswer: ", "sup": "^"}
_INLINE_TAGS = {"b", "i", "u", "em", "strong", "code", "span", "mark", "sup"}

_LATEX = re.compile(
    r"\\(?:begin|end|color|textcolor|hspace|tag|label)\*?\{[^{}]{0,30}\}"
    r"|\\[cdt]?frac *(\d|\{\d+\}) *(\d|\{\d+\})"
    r"|\\([a-zA-Z]+)( *\{)?|\\(.)|\} *\{|[{}$]|&(?= *=)|(?<==)&",
    re.DOTALL,
)
_COMMANDS = {
    **dict.fromkeys(("times", "cdot", "ast"), "*"),
    **dict.fromkeys(("approx", "to", "rightarrow", "Rightarrow", "implies"), "="),
    **dict.fromkeys(("ne", "neq"), "≠"),
    **dict.fromkeys(("quad", "qquad", "checkmark", "therefore"), " "),
    **{"div": "/", "sqrt": "√", "bmod": "%", "mod": "%", "lbrack": "[", "rbrack": "]"},
    **{"lfloor": "⌊", "rfloor": "⌋", "lceil": "⌈", "rceil": "⌉"},
}
_STYLE = re.compile(r"left|right|[bB]igg?[lr]?|(?:text|math|bold)[a-z]*|displaystyle|bf|underline")
_ESCAPED = {"\\": "\n", "[": "\n", "]": "\n", "(": " ", ")": " ", "!": ""}
_ESCAPED |= dict.fromkeys(",;:", " ")

_OPERAND_END, _OPERAND_START = r"(?<=[\d)\]}])", r"(?=[\d(\[{])"
_SPACES = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
_DOUBLE_STAR = re.compile(rf"({_OPERAND_END} ?)?\*\*( ?{_OPERAND_START})?")
_ITALIC = re.compile(
    r"\*(?<![\w)\]*]\*)(?<![\d)\]] \*)(?=[\w(\[])([^\n]{1,200}?)"
    r"(?:(?<=[a-zA-Z.:!])\*|(?<=[\d)\]])\*(?! ?[\d(\[*]))"
)
_STRUCK = re.compile(r"~~[^~\n]{1,200}~~")
_LINE_PREFIX = re.compile(
    r"^(?: ?(?:[>•]|#{1,6}|[-*] (?!\d+ ?(?:=|$))|\d{1,2}(?:\.|\)(?! [-+*/])) ))+ ?", re.MULTILINE
)
_WORD_OPERATOR = re.compile(
    r"([\d)\]}])(?: ?(?i:(x|times|multiplied by|plus|minus|divided by|over)) ?| (:) )"
    r"(?=-?[\d(\[{])"
)
_WORDS = {"plus": "+", "minus": "-", "divided by": "/", "over": "/", ":": "/"}
_EQUALS = re.compile(r"[-=]>|==|!= |\bequals\b")
_BROKEN_LINE = re.compile(
    rf"\n(?:(?<=[\d)] [-+*/]\n)|(?<=[\d)][+*/]\n)) ?{_OPERAND_START}"
    rf"|{_OPERAND_END} ?\n ?(?=[-+*/^] ?[\d(])(?!-[\d(])"
)


def _json_string(match: re.Match[str]) -> str:
    def unescape(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if code[0] == "u" else _JSON_ESCAPES.get(code, code)

    content = _JSON_ESCAPE.sub(unescape, match[1])
    return f"\n{content}: " if match[2].endswith(":") else f"{content}\n"


def _tag(match: re.Match[str]) -> str:
    name = match[2].lower()
    if not match[1] and name in _TAGS:
        return _TAGS[name]
    return "" if name in _INLINE_TAGS else "\n"


def _latex(text: str) -> str:
    closers: list[str] = []  # what each open brace will end as

    def convert(match: re.Match[str]) -> str:
        top, bottom, command, brace, escaped = match.groups()
        if top:
            return f"({top.strip('{}')}/{bottom.strip('{}')})"
        if escaped:
            return _ESCAPED.get(escaped, escaped)
        if command:
            opener, closer = _command(command, braced=bool(brace))
            if brace:
                closers.append(closer)
            return opener
        token, plain = match[0], ""
        if token[0] == "}":
            plain = closers.pop() if closers else "}"
        if token[-1] == "{":
            if plain == ")/":
                closers.append("))")
                return ")/("
            closers.append("}")
            plain += "{"
        return plain

    return _LATEX.sub(convert, text)


def _command(name: str, *, braced: bool) -> tuple[str, str]:
    """What a LaTeX command opens with, and what its closing brace becomes."""
    if name.endswith("frac") and braced:
        return "((", ")/"
    if name in ("boxed", "fbox"):
        return "⟦", "⟧"
    if _STYLE.fullmatch(name):
        return "", ""
    return _COMMANDS.get(name, "¤") + ("(" if braced else ""), ")"


def _without_bold(line: str) -> str:
    """Drop `**` as bold, but keep it as a power between two operands."""
    paired = line.count("**") % 2 == 0

    def convert(match: re.Match[str]) -> str:
        before, after = match.groups()
        power = before is not None and after is not None and (before == after or not paired)
        return match[0] if power else match[0].replace("**", "")

    return _DOUBLE_STAR.sub(convert, line)


def normalise(text: str) -> str:
    """Plain arithmetic, with a line for each JSON field and ⟦ ⟧ round a LaTeX box."""
    if '"' in text and _JSON_KEY.search(text):
        text = _JSON_STRING.sub(_json_string, text)
    if "<" in text:
        text = _TAG.sub(_tag, text)
    if "&" in text:
        text = re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), text)
    if not text.isascii():
        # One character at a time: folding a long run of accents takes quadratic time.
        text = _NOT_ASCII.sub(
            lambda c: unicodedata.normalize("NFKC", c[0]), text.translate(_UNICODE)
        )
    if "\\" in text or "$" in text:
        text = _latex(text)
    text = _SPACES.sub(" ", text.replace("`", "").replace("_", " "))
    if "~~" in text:
        text = _STRUCK.sub("", text)
    if "**" in text:
        text = "\n".join(map(_without_bold, text.split("\n")))
    text = _LINE_PREFIX.sub("", _ITALIC.sub(r"\1", text))
    text = _WORD_OPERATOR.sub(lambda m: f"{m[1]} {_WORDS.get((m[2] or m[3]).lower(), '*')} ", text)
    return _BROKEN_LINE.sub(" ", _EQUALS.sub("=", text))
