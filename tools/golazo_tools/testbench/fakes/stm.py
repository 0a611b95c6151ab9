"""A fake `stm`, with the registers that the firmware accesses directly."""

from golazo_tools.testbench.fakes import registers
from golazo_tools.testbench.fakes.chip import chip
from golazo_tools.testbench.fakes.timers import get_timer_9

ADC1 = 0x4001_2000
IWDG = 0x4000_3000
IWDG_SR = 0x0C
TIM1, TIM2, TIM3, TIM4, TIM5, TIM8 = (registers.TIMER_BASES[timer] for timer in (1, 2, 3, 4, 5, 8))
TIM9 = 0x4001_4000
TIM_CR1 = 0x00
TIM_EGR = 0x14
TIM_CCMR1 = registers.TIM_CCMR1

_UPDATE_IN_PROGRESS = 3  # IWDG_SR: PVU and RVU


class _Registers:
    def __getitem__(self, address: int) -> int:
        if address == IWDG + IWDG_SR:
            return _UPDATE_IN_PROGRESS if chip.time_us < chip.watchdog.update_end_us else 0
        return registers.read_register(chip.outputs, address)

    def __setitem__(self, address: int, value: int) -> None:
        if address == TIM9 + TIM_CR1:
            get_timer_9().write_control(value)
        elif address == TIM9 + TIM_EGR and value == 1:
            get_timer_9().generate_update_event()
        else:
            registers.write_register(chip.outputs, address, value)


mem16 = mem32 = _Registers()
