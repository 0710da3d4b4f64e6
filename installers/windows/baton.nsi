; Installs Baton for one user, with no administrator. Neither installing nor removing touches the data folder.
; installers/windows/build.sh defines VERSION, TREE and OUTPUT.

Target amd64-unicode
SetCompressor /SOLID lzma
RequestExecutionLevel user
ManifestDPIAware true

Name "Baton"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\Baton"

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Baton"
; Windows shows notifications only for an application that it knows by the identifier in tauri.conf.json.
!define NOTIFIER "Software\Classes\AppUserModelId\dev.baton.desktop"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

!include LogicLib.nsh
!include MUI2.nsh
!include path.nsh

!define MUI_ICON "../../assets/icons/icon.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_WELCOMEPAGE_TEXT "This installs Baton ${VERSION} for you alone, and puts the baton command on your PATH.$\n$\nAgents that are connected can stay so."
!define MUI_FINISHPAGE_RUN "$INSTDIR\baton-desktop.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Your data stays, in .baton in your user folder. To take Baton out of your agents' settings too, first run: baton setup --undo"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be deleted, but it can be moved, and goes on running.
!macro Retire FILE
  Delete "$INSTDIR\${FILE}"
  ${If} ${FileExists} "$INSTDIR\${FILE}"
    GetTempFileName $0
    Delete $0
    Rename "$INSTDIR\${FILE}" $0
  ${EndIf}
!macroend

!macro RetirePrograms
  !insertmacro Retire baton.exe
  !insertmacro Retire baton-desktop.exe
  !insertmacro Retire WebView2Loader.dll
!macroend

Section
  SetOutPath $INSTDIR
  !insertmacro RetirePrograms
  File /r "${TREE}/*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Baton.lnk" "$INSTDIR\baton-desktop.exe"
  !insertmacro EditPath Add

  WriteRegStr HKCU "${NOTIFIER}" DisplayName "Baton"
  WriteRegStr HKCU "${ENTRY}" DisplayName "Baton"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\baton-desktop.exe"
  WriteRegStr HKCU "${ENTRY}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
SectionEnd

Section Uninstall
  ; The tray goes first, or it would start the daemon again.
  ReadEnvStr $0 USERNAME
  nsExec::Exec '"$SYSDIR\taskkill.exe" /F /IM baton-desktop.exe /FI "USERNAME eq $0"'
  Pop $0
  nsExec::Exec '"$INSTDIR\baton.exe" stop'
  Pop $0

  !insertmacro RetirePrograms
  RMDir /r "$INSTDIR\model"
  RMDir /r "$INSTDIR\licences"
  Delete "$INSTDIR\uninstall.exe"
  RMDir $INSTDIR
  Delete "$SMPROGRAMS\Baton.lnk"
  !insertmacro EditPath Remove

  DeleteRegValue HKCU "Software\Microsoft\Windows\CurrentVersion\Run" Baton
  DeleteRegKey HKCU "${NOTIFIER}"
  DeleteRegKey HKCU "${ENTRY}"
SectionEnd
