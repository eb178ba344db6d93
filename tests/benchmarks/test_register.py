from benchmarks import register


def test_the_benchmarks_file_imports_whole(database_url, tmp_path):
    register.write_file(tmp_path / "register.xml", 30)
    result = register.timed_import(tmp_path / "register.xml", database_url, back_file=False)
    assert result["added"] == 30
    assert result["peak_memory_mb"] > 10
