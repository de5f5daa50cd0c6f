"""The aliases that PowerShell starts with."""

_EVERYWHERE = """
    %=ForEach-Object foreach=ForEach-Object ?=Where-Object where=Where-Object select=Select-Object group=Group-Object
    measure=Measure-Object echo=Write-Output ft=Format-Table fl=Format-List fw=Format-Wide fc=Format-Custom oh=Out-Host
    cd=Set-Location chdir=Set-Location sl=Set-Location pwd=Get-Location gl=Get-Location pushd=Push-Location
    popd=Pop-Location dir=Get-ChildItem gci=Get-ChildItem gi=Get-Item gp=Get-ItemProperty gc=Get-Content
    type=Get-Content clc=Clear-Content cli=Clear-Item ni=New-Item md=mkdir copy=Copy-Item cpi=Copy-Item move=Move-Item
    mi=Move-Item ren=Rename-Item rni=Rename-Item del=Remove-Item erase=Remove-Item rd=Remove-Item ri=Remove-Item
    si=Set-Item sp=Set-ItemProperty rp=Remove-ItemProperty ii=Invoke-Item rvpa=Resolve-Path cvpa=Convert-Path
    sls=Select-String iwr=Invoke-WebRequest irm=Invoke-RestMethod iex=Invoke-Expression icm=Invoke-Command
    saps=Start-Process spps=Stop-Process gps=Get-Process gcm=Get-Command gm=Get-Member gu=Get-Unique gv=Get-Variable
    sv=Set-Variable set=Set-Variable nv=New-Variable rv=Remove-Variable sal=Set-Alias nal=New-Alias cls=Clear-Host
    ipmo=Import-Module ipcsv=Import-Csv epcsv=Export-Csv sajb=Start-Job gdr=Get-PSDrive h=Get-History
    history=Get-History
"""
_ON_WINDOWS = """
    ls=Get-ChildItem cat=Get-Content cp=Copy-Item mv=Move-Item rm=Remove-Item rmdir=Remove-Item ac=Add-Content
    sort=Sort-Object tee=Tee-Object diff=Compare-Object compare=Compare-Object write=Write-Output ps=Get-Process
    kill=Stop-Process sleep=Start-Sleep start=Start-Process clear=Clear-Host gsv=Get-Service gcim=Get-CimInstance
"""
_LEGACY = "curl=Invoke-WebRequest wget=Invoke-WebRequest sc=Set-Content gwmi=Get-WmiObject"
_TABLES = [dict(pair.split("=") for pair in text.split()) for text in (_EVERYWHERE, _ON_WINDOWS, _LEGACY)]


def resolve(name: str, *, windows: bool, legacy: bool) -> str:
    return next((table[name.lower()] for table in _TABLES[: 1 + windows + legacy] if name.lower() in table), name)
