"""The computing teacher's course for each game."""

from dataclasses import replace
from random import Random

from checker.games import COUNTDOWN, GAME24, countdown, game24
from checker.puzzle import Puzzle
from synthesis.programs.checks import as_pair, multiplying_back
from synthesis.programs.computing import Plan, Trace
from synthesis.programs.curriculum import Course, Stage

_HELD_OUT_TARGETS = frozenset().union(*countdown.HELD_OUT_TARGETS.values())


def _draw_countdown(rng: Random) -> Puzzle:
    """A target that one public set holds out is left out at every size."""
    (size,) = rng.choices((3, 4, 5), (6, 75, 19))
    while (puzzle := countdown.draw(rng, size)).target in _HELD_OUT_TARGETS:
        pass
    return puzzle


def _kept_in_countdown(puzzle: Puzzle, trace: Trace) -> float:
    if not trace.solved:
        return {3: 1.0, 4: 0.15, 5: 0.02}[puzzle.size]
    return 1.0 if trace.tries <= 3 else 0.7 if trace.tries <= 6 else 0.45


COUNTDOWN_COURSE = Course(
    game=COUNTDOWN,
    # Each order was chosen to make the searches of drawn puzzles short. Those for three and four
    # numbers try every shape of expression.
    plan=Plan(
        {
            3: "tc=ab tb=ac ta=bc",
            4: "td=abc td=acb td=bca tc=abd tc=adb tc=bda tb=acd tb=adc tb=cda ta=bcd ta=bdc "
            "ta=cdb ab=cdt ac=bdt ad=bct",
            5: "tde=abc tbe=acd abt=cde bdt=ace tac=deb tac=bed tab=ced cdt=aeb tce=bda tad=ceb "
            "tbc=ade teb=cda",
        }
    ),
    draw=_draw_countdown,
    kept=_kept_in_countdown,
    largest_factor=100,
    stages=(
        Stage(0.10, drills=0.12, most_tries=2),
        Stage(0.30, drills=0.12, most_tries=4),
        Stage(0.50, drills=0.12, slips=0.05, prompted=0.01, most_tries=7),
        Stage(0.75, drills=0.12, slips=0.12, prompted=0.02),
        Stage(1.00, drills=0.08, slips=0.10, prompted=0.06, endings=0.8, misses=0.35),
    ),
    batch=3,
    rows=4800,
)

# A second round, aimed at what a student of the course above gets wrong: it takes a rounded
# quotient for exact, lets it pass the check, and is unsure of the last tries.
COUNTDOWN_REVIEW = replace(
    COUNTDOWN_COURSE,
    plan=replace(COUNTDOWN_COURSE.plan, check=multiplying_back),
    stages=(
        Stage(
            1.0,
            drills=0.06,
            misses=0.4,
            slips=0.27,
            slip_kinds=("match", "value", "quotient", "quotient"),
            prompted=0.03,
            endings=0.9,
            late_tries=12,
            unsolved=0.25,
        ),
    ),
    batch=4,
    rows=2200,
)


# The most that each number of a hand may be, and how often such hands are drawn.
_HIGHEST_NUMBERS = {
    (13, 13, 13, 13): 45,
    (13, 13, 13, 20): 35,
    (20, 20, 20, 20): 15,
    (50, 50, 50, 50): 5,
}


def _draw_game24(rng: Random) -> Puzzle:
    """Any hand, so some have no solution. Most are within the ranking's numbers."""
    (highest,) = rng.choices(list(_HIGHEST_NUMBERS), list(_HIGHEST_NUMBERS.values()))
    while True:
        hand = rng.sample([rng.randint(1, most) for most in highest], game24.HAND_SIZE)
        puzzle = Puzzle(tuple(sorted(hand) if rng.random() < 0.4 else hand), game24.TARGET)
        held = (GAME24.is_test, GAME24.is_reserved, GAME24.is_validation, game24.is_probe)
        if not any(is_held(puzzle) for is_held in held):
            return puzzle


def _kept_in_game24(_: Puzzle, trace: Trace) -> float:
    if not trace.solved:
        return 0.07
    return 0.5 if trace.tries == 1 else 1.0


GAME24_COURSE = Course(
    game=GAME24,
    plan=Plan(
        {
            4: "ac=bdt ta=cdb tb=adc td=bca tc=abd tc=bda tc=adb ab=cdt ta=bdc ta=bcd ad=bct "
            "td=acb td=abc tb=cda tb=acd"
        },
        check=as_pair,
        labelled=True,
    ),
    draw=_draw_game24,
    kept=_kept_in_game24,
    largest_factor=24,
    stages=(
        Stage(0.08, drills=0.12, most_tries=2),
        Stage(0.22, drills=0.12, slips=0.05, most_tries=4),
        Stage(0.40, drills=0.06, slips=0.12, prompted=0.01, endings=0.4),
        Stage(
            1.00,
            drills=0.06,
            misses=0.35,
            slips=0.25,
            prompted=0.04,
            endings=0.85,
            late_tries=9,
            unsolved=0.1,
        ),
    ),
    batch=2,
    rows=2250,
)
