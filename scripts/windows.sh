#!/usr/bin/env bash
# Install this checkout into a Windows Python, to be run under Wine on Debian 12 (x86-64). It needs micromamba.
# Afterwards ".windows/python ARGS" starts that Python, and ".windows/start PROGRAM ARGS" any Windows program.
source "$(dirname "$0")/setup.sh"
install_missing_packages wine wine64 binutils xvfb xauth
windows_directory=${DBAYES_WINDOWS:-$PWD/.windows}
python_directory=$windows_directory/cpython
site_packages=$python_directory/Lib/site-packages
mkdir -p "$windows_directory"

if [ ! -e "$python_directory/python.exe" ]; then
    micromamba create --quiet --yes --root-prefix "$windows_directory/downloads" --prefix "$python_directory" \
        --platform win-64 --channel conda-forge python=3.11
    # Wine's paths are case-insensitive, so lib would shadow the standard library in Lib.
    rm -rf "$python_directory/lib" "$windows_directory/downloads"
fi
uv pip install --quiet --target "$site_packages" --python-platform x86_64-pc-windows-msvc --python-version 3.11 \
    --reinstall-package dbayes --group test .

# The remaining steps are workarounds for Wine 8. None of them modifies dbayes.
cat >"$windows_directory/start" <<END
#!/usr/bin/env bash
export WINEPREFIX='$windows_directory/wine' WINEDEBUG=-all WINEPATH='Z:$python_directory/Library/bin' LC_ALL=C.UTF-8
unset PYTHONPYCACHEPREFIX PYTHONPATH
# NumPy requires the complete UCRT, which this Python ships. The other overrides disable Wine's dialogs.
export WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml=;winedbg.exe,winemenubuilder.exe=d'
# A Windows Python fails to start if its standard streams are Unix files, so connect them through pipes.
exec wine "\$@" < <(cat) > >(cat) 2>&1
END
printf '#!/usr/bin/env bash\nexec %q %q "$@"\n' \
    "$windows_directory/start" "$python_directory/python.exe" >"$windows_directory/python"
chmod +x "$windows_directory/start" "$windows_directory/python"

random_library=$windows_directory/wine/drive_c/windows/system32/bcryptprimitives.dll
if [ ! -e "$random_library" ]; then
    DISPLAY= "$windows_directory/start" winecfg -v win10 </dev/null >/dev/null
    WINEPREFIX=$windows_directory/wine wineserver --wait
    # Rust libraries call ProcessPrng for random numbers. Forward it to the equivalent SystemFunction036.
    printf '%s\n' "LIBRARY bcryptprimitives.dll" EXPORTS "ProcessPrng = advapi32.SystemFunction036" \
        >"$windows_directory/random.def"
    ld -m i386pep --shared --entry 0 --output "$random_library" "$windows_directory/random.def"
fi
# PsychoPy imports pyserial, which looks up a function that only its error messages use.
sed -i 's/cfgmgr32\.CM_MapCrToWin32Err$/lambda *arguments: 0/; s/cfgmgr32\.CM_MapCrToWin32Err\r$/lambda *arguments: 0/' \
    "$site_packages/serial/tools/list_ports_windows.py"
# Wine does not display OpenGL output in a child window, so make pyglet render to the parent window.
sed -i 's/GetDC(self\._view_hwnd)/GetDC(self._hwnd)/' "$site_packages/pyglet/window/win32/__init__.py"
# Compile the bytecode natively, which is much faster than compiling on import under Wine.
env -u PYTHONPYCACHEPREFIX uv run --no-project --python 3.11 \
    python -m compileall -qq -j 0 "$python_directory/Lib" || true
