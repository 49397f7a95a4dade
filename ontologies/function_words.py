"""Closed-class words, which name no concept when they stand alone. Spanish ones are without accents."""

FUNCTION_WORDS = {
    "en": frozenset(
        """a about above across after again against all along also although am among an and another any are around as at
        be because been before being below between both but by can cannot could did do does done down during each either
        et etc every few for from had has have having he her here hers him his how however i if in into is it its itself
        may me might more most much must my neither no nor not of off on once only onto or other others our out over per
        same shall she should since so some such than that the their them then there therefore these they this those
        though through thus to too toward towards under unless until up upon us versus very via vs was we were what when
        where whereas whether which while who whom whose why will with within without would yet you your""".split()
    ),
    "es": frozenset(
        """a al algo algun alguna algunas algunos ambas ambos ante antes aquel aquella aqui asi aun aunque cada como con
        contra cual cuales cuando cuya cuyo de del desde despues donde durante e el ella ellas ello ellos en entre era
        eran es esa esas ese eso esos esta estaba estan estas este esto estos fue fueron ha habia hacia han has hasta
        hay he la las le les lo los mas me mediante mi mientras mis muy nada ni ningun ninguna no nos nuestra nuestro o
        otra otras otro otros para pero por porque pues que quien se sea segun ser si sido siendo sin sino sobre son su
        sus tal tambien tan tanto te toda todas todo todos tras tu u un una unas uno unos y ya yo""".split()
    ),
}
