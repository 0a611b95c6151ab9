"""Runs MicroPython's own NUCLEO_F767ZI image on Unicorn, with models of the STM32F767's registers."""
