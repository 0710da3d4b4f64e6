/* Stands in for bcryptprimitives.dll, which Rust's library needs and wine 8 lacks. Only the trial uses it. */
#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
