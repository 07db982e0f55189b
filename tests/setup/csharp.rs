//! `dotnet build`. The SDK is large and slow, so this runs only on request: `scripts/test csharp`.

use serde_json::json;

use crate::support::{User, errors};

const SHOP: &str = r#"
    //- Shop.slnx
    <Solution><Project Path="Sums/Sums.csproj" /><Project Path="Till/Till.csproj" /></Solution>
    //- Directory.Build.props
    <Project><PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup></Project>
    //- Sums/Sums.csproj
    <Project Sdk="Microsoft.NET.Sdk"><ItemGroup><Compile Remove="Old.cs" /></ItemGroup></Project>
    //- Sums/Sums.cs
    public class Sums { public static int Add(int first) { return first; } }
    //- Sums/Old.cs
    not even C#
    //- Sums/obj/Debug/Sums.AssemblyInfo.cs
    [assembly: System.Reflection.AssemblyTitle("from the user's own build")]
    //- Till/Till.csproj
    <Project Sdk="Microsoft.NET.Sdk"><ItemGroup><ProjectReference Include="../Sums/Sums.csproj" /></ItemGroup></Project>
    //- Till/Till.cs
    class Till { int Total() { return Sums.Add(1); } }
"#;

#[test]
#[ignore = "slow"]
fn a_solution_has_the_errors_of_its_build() {
    lnk_testkit::require_program("dotnet");
    let user = User::new(SHOP).with_servers();
    let before = user.snapshot();
    let client = user.mcp("");
    let ask = || client.call("diagnostics", json!({})).unwrap().data;
    assert_eq!(errors(&ask()), [""; 0]);
    assert!(user.snapshot() == before, "the project changed");

    user.shell("sed -i 's/int first/int first, int second/' Sums/Sums.cs; touch -t 200001010000 Sums/Sums.cs");
    assert_eq!(errors(&ask()), ["Till/Till.cs:1"]);

    user.shell(r#"sed -i 's/<Compile/<PackageReference Include="Absent" Version="1.0.0" \/>&/' Sums/Sums.csproj"#);
    let answer = ask();
    assert!(answer["gap_details"][0]["fix"] == "dotnet restore" && answer["total"] == 0, "{answer:#}");
}
