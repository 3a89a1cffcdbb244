@echo off
rem Double-click this to install dbayes for this user and start the pilot. Do it again after an update.
pushd "%~dp0"
set "PATH=%USERPROFILE%\.local\bin;%PATH%"
call uv --version >nul 2>nul
if errorlevel 1 powershell -NoProfile -ExecutionPolicy Bypass -Command "irm https://astral.sh/uv/install.ps1 | iex"
echo Installing dbayes. The first time, this takes a few minutes.
call uv tool install --python 3.11 --reinstall-package dbayes .
if errorlevel 1 goto failed
call uv tool update-shell >nul 2>nul
call dbayes pilot
echo.
echo You can now type commands here or in any new terminal. The next one is: dbayes calibrate
cmd /k
exit /b

:failed
echo dbayes could not be installed. Check the internet connection, and read the message above.
pause
exit /b 1
