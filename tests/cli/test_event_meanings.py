"""What a message about the cells of events asks for can be given."""


def test_the_scale_and_the_missing_ids_are_options(kgmotif, write):
    rows = [f"{n % 9 or 'web'},K{n % 14},{(0, 1, 1, 1, 1, 2, 4, 5)[n % 8]}" for n in range(126)]
    write("events.csv", "\n".join(["user,item,rating", *rows]))
    line = "inspect --interactions events.csv"
    assert "--rating-scale '1..5'" in kgmotif(line, fails=True)
    assert "8 users" in kgmotif(f"{line} --rating-scale 1..5 --missing-ids web")
    assert "7 users" in kgmotif(f"{line} --rating-scale 1..5 --missing-ids 'web, 1'")


def test_a_history_file_takes_a_date_format(kgmotif, write, taste, tmp_path):
    taste.save(tmp_path / "films.kgm")
    write("short.csv", "item,date\nalien,22/01/15\nfargo,21/12/28\n")
    write("long.csv", "item,date\nalien,2022-01-15\nfargo,2021-12-28\n")
    for command in ("recommend", "profile", "explain --item psycho"):
        line = f"{command} films.kgm --history-file"
        assert "--date-format" in kgmotif(f"{line} short.csv", fails=True)
        assert kgmotif(f"{line} short.csv --date-format %y/%m/%d") == kgmotif(f"{line} long.csv")
