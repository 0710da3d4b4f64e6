; Adds $INSTDIR to the user's PATH, or removes it. NSIS's own strings end at 1,024 characters and would cut a long PATH
; short, so it is edited in a buffer.

!include WinCore.nsh
!include WinMessages.nsh

!define PATH_BYTES 65536
!define ANY_TEXT_UNEXPANDED 0x10000006
!define EXPANDABLE_TEXT 2
!define NO_SUCH_VALUE 2

; EditPath Add|Remove
!macro EditPath ACTION
  ; $1 holds ";PATH;", so that every folder stands between two semicolons. $2 is where PATH starts in it.
  System::Alloc 131072
  Pop $1
  IntPtrOp $2 $1 + 2
  System::Call 'kernel32::lstrcpyW(p r1, w ";")'
  System::Call 'advapi32::RegGetValueW(p ${HKEY_CURRENT_USER}, w "Environment", w "Path", i ${ANY_TEXT_UNEXPANDED}, p 0, p r2, *i ${PATH_BYTES}) i .r3'
  ${If} $3 = 0
  ${OrIf} $3 = ${NO_SUCH_VALUE}
    System::Call 'kernel32::lstrlenW(p r2) i .r3'
    ${If} $3 > 0
      System::Call 'kernel32::lstrcatW(p r1, w ";")'
    ${EndIf}
    StrCpy $5 ";$INSTDIR;"
    System::Call 'shlwapi::StrStrIW(p r1, w r5) p .r4'
    !insertmacro ${ACTION}Folder

    ; Written without the last semicolon.
    System::Call 'kernel32::lstrlenW(p r1) i .r3'
    IntOp $3 $3 - 1
    IntOp $3 $3 * 2
    IntPtrOp $4 $1 + $3
    System::Call '*$4(&i2 0)'
    ${If} $3 = 0
      DeleteRegValue HKCU Environment Path
    ${Else}
      System::Call 'advapi32::RegSetKeyValueW(p ${HKEY_CURRENT_USER}, w "Environment", w "Path", i ${EXPANDABLE_TEXT}, p r2, i r3)'
    ${EndIf}
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
  ${Else}
    DetailPrint "Your PATH could not be read (error $3), so it was left as it is."
  ${EndIf}
  System::Free $1
!macroend

; In both, $4 is where the folder was found, or 0.
!macro AddFolder
  ${If} $4 P= 0
    StrCpy $5 "$INSTDIR;"
    System::Call 'kernel32::lstrcatW(p r1, w r5)'
  ${EndIf}
!macroend

!macro RemoveFolder
  ${If} $4 P<> 0
    StrLen $3 ";$INSTDIR"
    IntOp $3 $3 * 2
    IntPtrOp $5 $4 + $3
    System::Call 'kernel32::lstrlenW(p r5) i .r3'
    IntOp $3 $3 + 1
    IntOp $3 $3 * 2
    System::Call 'kernel32::RtlMoveMemory(p r4, p r5, p r3)'
  ${EndIf}
!macroend
