<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="uvb">
    <listOfCompartments>
      <compartment id="cell" spatialDimensions="3" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="CS" compartment="cell" initialConcentration="0.2" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="CD" compartment="cell" initialConcentration="10" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="CDCS" compartment="cell" initialConcentration="2" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="UVR8M" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="UCS" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="UVR8D" compartment="cell" initialConcentration="20" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="RUP" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="UR" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="HY5" compartment="cell" initialConcentration="0.25" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="DWD" compartment="cell" initialConcentration="20" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="CDW" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="ks1" value="0.23" constant="true"/>
      <parameter id="ks2" value="4.0526" constant="true"/>
      <parameter id="ks3" value="0.4397" constant="true"/>
      <parameter id="kdr1" value="0.1" constant="true"/>
      <parameter id="kdr2" value="0.2118" constant="true"/>
      <parameter id="kdr3" value="1.246" constant="true"/>
      <parameter id="k1" value="0.0043" constant="true"/>
      <parameter id="k2" value="161.62" constant="true"/>
      <parameter id="ksr" value="0.7537" constant="true"/>
      <parameter id="kdr3a" value="0.9735" constant="true"/>
      <parameter id="kdr3b" value="0.406" constant="true"/>
      <parameter id="ka1" value="0.0372" constant="true"/>
      <parameter id="ka2" value="0.0611" constant="true"/>
      <parameter id="ka3" value="4.7207" constant="true"/>
      <parameter id="ka4" value="10.1285" constant="true"/>
      <parameter id="kd1" value="94.3524" constant="true"/>
      <parameter id="kd2" value="50.6973" constant="true"/>
      <parameter id="kd3" value="0.5508" constant="true"/>
      <parameter id="kd4" value="1.1999" constant="true"/>
      <parameter id="UV" value="1" constant="true"/>
      <parameter id="FHY3" value="5" constant="true"/>
      <parameter id="n1" value="3" constant="true"/>
      <parameter id="n2" value="2" constant="true"/>
      <parameter id="n3" value="3.5" constant="true"/>
    </listOfParameters>
    <listOfReactions>
      <reaction id="CS_synthesis" reversible="false">
        <listOfProducts>
          <speciesReference species="CS" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="HY5"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> ks1 </ci>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <times/>
                  <ci> UV </ci>
                  <ci> n3 </ci>
                  <apply>
                    <plus/>
                    <ci> HY5 </ci>
                    <ci> FHY3 </ci>
                  </apply>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="CS_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="CS" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> kdr1 </ci>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <times/>
                  <ci> n1 </ci>
                  <ci> UV </ci>
                </apply>
              </apply>
              <ci> CS </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="RUP_synthesis" reversible="false">
        <listOfProducts>
          <speciesReference species="RUP" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="UCS"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> ks2 </ci>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <times/>
                  <ci> UV </ci>
                  <ci> UCS </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="RUP_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="RUP" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> kdr2 </ci>
              <ci> RUP </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="dimerisation" reversible="false">
        <listOfReactants>
          <speciesReference species="UVR8M" stoichiometry="2" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="UVR8D" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k1 </ci>
              <apply>
                <power/>
                <ci> UVR8M </ci>
                <cn type="integer"> 2 </cn>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="UCS_binding" reversible="true">
        <listOfReactants>
          <speciesReference species="CS" stoichiometry="2" constant="true"/>
          <speciesReference species="UVR8M" stoichiometry="2" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="UCS" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <minus/>
              <apply>
                <times/>
                <ci> ka1 </ci>
                <apply>
                  <power/>
                  <ci> CS </ci>
                  <cn type="integer"> 2 </cn>
                </apply>
                <apply>
                  <power/>
                  <ci> UVR8M </ci>
                  <cn type="integer"> 2 </cn>
                </apply>
              </apply>
              <apply>
                <times/>
                <ci> kd1 </ci>
                <ci> UCS </ci>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="CDCS_binding" reversible="true">
        <listOfReactants>
          <speciesReference species="CS" stoichiometry="2" constant="true"/>
          <speciesReference species="CD" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="CDCS" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <minus/>
              <apply>
                <times/>
                <ci> ka2 </ci>
                <apply>
                  <power/>
                  <ci> CS </ci>
                  <cn type="integer"> 2 </cn>
                </apply>
                <ci> CD </ci>
              </apply>
              <apply>
                <times/>
                <ci> kd2 </ci>
                <ci> CDCS </ci>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="UR_binding" reversible="false">
        <listOfReactants>
          <speciesReference species="UVR8M" stoichiometry="1" constant="true"/>
          <speciesReference species="RUP" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="UR" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> ka3 </ci>
              <ci> UVR8M </ci>
              <ci> RUP </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="redimerisation" reversible="false">
        <listOfReactants>
          <speciesReference species="UR" stoichiometry="2" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="UVR8D" stoichiometry="1" constant="true"/>
          <speciesReference species="RUP" stoichiometry="2" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> kd3 </ci>
              <apply>
                <power/>
                <ci> UR </ci>
                <cn type="integer"> 2 </cn>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="HY5_synthesis" reversible="false">
        <listOfProducts>
          <speciesReference species="HY5" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> ks3 </ci>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <times/>
                  <ci> n2 </ci>
                  <ci> UV </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="HY5_decay" reversible="true">
        <listOfReactants>
          <speciesReference species="HY5" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfModifiers>
          <modifierSpeciesReference species="UCS"/>
          <modifierSpeciesReference species="CDW"/>
          <modifierSpeciesReference species="CDCS"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> kdr3 </ci>
              <ci> HY5 </ci>
              <apply>
                <minus/>
                <apply>
                  <plus/>
                  <apply>
                    <divide/>
                    <ci> CDCS </ci>
                    <apply>
                      <plus/>
                      <ci> kdr3a </ci>
                      <ci> CDCS </ci>
                    </apply>
                  </apply>
                  <apply>
                    <divide/>
                    <ci> CDW </ci>
                    <apply>
                      <plus/>
                      <ci> kdr3b </ci>
                      <ci> CDW </ci>
                    </apply>
                  </apply>
                </apply>
                <apply>
                  <divide/>
                  <ci> UCS </ci>
                  <apply>
                    <plus/>
                    <ci> ksr </ci>
                    <ci> UCS </ci>
                  </apply>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="CDW_binding" reversible="true">
        <listOfReactants>
          <speciesReference species="CD" stoichiometry="1" constant="true"/>
          <speciesReference species="DWD" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="CDW" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <minus/>
              <apply>
                <times/>
                <ci> ka4 </ci>
                <ci> CD </ci>
                <ci> DWD </ci>
              </apply>
              <apply>
                <times/>
                <ci> kd4 </ci>
                <ci> CDW </ci>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="monomerisation" reversible="false">
        <listOfReactants>
          <speciesReference species="UVR8D" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="UVR8M" stoichiometry="2" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k2 </ci>
              <ci> UVR8D </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
