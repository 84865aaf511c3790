"""Many ways to ask for a puzzle, so that a student answers a user's own sentence."""

from random import Random

from checker.puzzle import Puzzle

_OPENINGS = (
    *("", "", "", "", "Here is a puzzle. ", "Question: ", "Q: ", "Help me with this. ", "Hi! "),
    *("Task: ", "Let's play a number game.\n", "Solve this arithmetic problem.\n\n", "User: "),
)
_REQUESTS = (
    "Make {target} from {numbers}.",
    "Use {numbers} to make {target}.",
    "Using the numbers {numbers}, create an equation that equals {target}.",
    "How can I get {target} with {numbers}?",
    "I have {numbers}. Can you reach {target}?",
    "Numbers: {numbers}\nTarget: {target}",
    "Target: {target}\nNumbers: {numbers}",
    "Find an expression equal to {target} that uses each of {numbers} exactly once.",
    "Combine {numbers} with +, -, * and / so that the result is {target}.",
    "The goal is {target}, and the cards are {numbers}",
    "Given {numbers}, write a formula whose value is {target}.",
    "solve {numbers} for {target}",
    "Play the {target} game: {numbers}",
    "What arithmetic on {numbers} gives {target}?",
    "Obtain {target} by adding, subtracting, multiplying or dividing.\nInput: {numbers}",
    "{numbers} should come to {target}. Show me how.",
)
_CLOSINGS = (
    *("", "", "", "", "", " Use each number once.", " Only + - * / are allowed.", " Thanks!"),
    *(" Think step by step.", "\nShow your work.", "\nSolution:", "\nA:", "\nAssistant:"),
)


def _listed(numbers: tuple[int, ...], rng: Random) -> str:
    *most, last = words = list(map(str, numbers))
    spaces, commas = " ".join(words), ", ".join(words)
    in_prose = f"{', '.join(most)}{rng.choice(('', '', ','))} and {last}"
    return rng.choice((spaces, spaces, spaces, commas, in_prose, f"[{commas}]", ",".join(words)))


def worded(puzzle: Puzzle, rng: Random) -> str:
    """A request, with no line break at its end."""
    numbers = _listed(puzzle.numbers, rng)
    request = rng.choice(_REQUESTS).format(numbers=numbers, target=puzzle.target)
    return rng.choice(_OPENINGS) + request + rng.choice(_CLOSINGS)
