"""Variants of the default strategy, each with one component removed or replaced by a simpler one."""

from golazo.analysis.options import choose
from golazo.plays.classic import ClassicFormation, select_by_blocker_count
from golazo.plays.counter import CounterFormation
from golazo.plays.formation import Formation
from golazo.plays.play import Playbook
from golazo.plays.strategies import BASIC_PLAYS, DEFAULT_PLAYS
from golazo.tactics.attacker import Attacker


class _NoPoacherFormation(CounterFormation):
    create_support_roles = Formation.create_support_roles


class _FixedSupportFormation(ClassicFormation, _NoPoacherFormation):
    pass


paper_choice = Playbook(DEFAULT_PLAYS, attacker=Attacker(choose))
counting_choice = Playbook(DEFAULT_PLAYS, attacker=Attacker(select_by_blocker_count))
no_poachers = Playbook(DEFAULT_PLAYS, _NoPoacherFormation())
fixed_supports = Playbook(DEFAULT_PLAYS, _FixedSupportFormation())
plain_marking = Playbook(DEFAULT_PLAYS, Formation())
no_set_plays = Playbook(BASIC_PLAYS)
