"""How a switch's operating system names its ports."""

from typing import Annotated

from pydantic import AfterValidator

from planner.inputs.catalog.parts import Ids, NotEmpty, Row, Switch, Texts, vendor_matches
from planner.inputs.fields import Count, Id, Text, YesNo
from planner.inputs.text.patterns import checked_pattern

_NUMBERS = "cage", "port", "part", "lane", "switch_lane"
Pattern = Annotated[Text, AfterValidator(lambda text: text and checked_pattern(text, _NUMBERS, ["chip"], "-_./:"))]


class Naming(Row):
    os: Annotated[Id, NotEmpty]
    # The switches that run it: those listed or, if none is, any fixed one of these manufacturers and technologies.
    switches: Ids = ()
    vendors: Texts = ()
    technologies: Ids = ()
    # A cage with more links than this has split ports.
    ports_per_cage: Count = 1
    whole: Annotated[Pattern, NotEmpty]
    split: Pattern = ""
    twisted_pair: Pattern = ""
    # The first link of the cage that is set aside for the fabric manager.
    manager_port: Text = ""
    # What the system writes in front of every port, and NVIDIA's cable validation tool does not.
    slot: Pattern = ""
    # Whether that tool reads this system.
    validated: YesNo = False

    def covers(self, switch: Switch) -> bool:
        if self.switches:
            return switch.id in self.switches
        is_makers = not self.vendors or any(vendor_matches(vendor, switch.vendor) for vendor in self.vendors)
        # A chassis adds a slot to its names, and co-packaged optics have no cages to count.
        is_plain = not switch.modular and switch.chips == 1 and switch.optics == "pluggable"
        return is_makers and is_plain and (not self.technologies or switch.technology in self.technologies)
