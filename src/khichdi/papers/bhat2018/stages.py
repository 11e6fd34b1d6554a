"""The 2018 paper's networks as stages of the pipeline."""

from khichdi.papers.bhat2018.language_id import RecurrentIdentifier
from khichdi.papers.bhat2018.stack_prop import StackProp
from khichdi.papers.stage import NetworkStage


class IdentifierStage(NetworkStage):
    network_class = RecurrentIdentifier


class StackPropStage(NetworkStage):
    network_class = StackProp
