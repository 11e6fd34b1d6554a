"""The 2018 paper's networks as stages of the pipeline."""

from khichdi.papers.bhat2018.language_id import RecurrentIdentifier
from khichdi.papers.bhat2018.stack_prop import StackProp
from khichdi.papers.stage import SingleNetworkStage


class IdentifierStage(SingleNetworkStage):
    network_class = RecurrentIdentifier


class StackPropStage(SingleNetworkStage):
    network_class = StackProp
