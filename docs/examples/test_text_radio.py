from pathlib import Path

from golazo_tools.diagnostics.link_contract import LinkContract


class TestTextRadio(LinkContract):
    link_name = f"{Path(__file__).with_name('text_radio.py')}:TextRadio"
    robot_id = None  # or the id of a robot that is switched on
